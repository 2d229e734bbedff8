"use client";

import { ArrowUp, BookmarkCheck } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { useReloadEvery } from "@/components/data/use-polling";
import { type Following, useSteadyRows } from "@/components/data/use-steady-rows";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { TabLinks } from "@/components/ui/tabs";
import type { Page as Listing } from "@/lib/core/schema/common";
import { counted } from "@/lib/core/schema/counted";
import type { Grant } from "@/lib/core/schema/grant";
import { GrantCard } from "./grant-card";

/** Uses and lapses are not announced. */
const POLL_MS = 3000;

const GRANTS: Following<Grant> = {
  name: "departed grant",
  canChange: ({ status }) => status === "active",
  async lookUp(grant) {
    const { data } = await api<Listing<Grant>>(`/grants?session_id=${grant.session_id}&limit=200`);
    return data.find(({ id }) => id === grant.id) ?? grant;
  },
};

/** A card that ends stays in its place, so that a click meant for its button cannot reach the next one's. */
function GrantList({ live, hasMore, all }: { live: Grant[]; hasMore: boolean; all: boolean }): ReactNode {
  const { rows, arrivals, catchUp } = useSteadyRows({ live, hasMore }, GRANTS);
  if (rows.length === 0) {
    return (
      <Card>
        <EmptyState icon={BookmarkCheck} title={all ? "Nothing has been remembered" : "None is active"}>
          When a reviewer approves a call and has it remembered, it is listed here and can be revoked.
        </EmptyState>
      </Card>
    );
  }
  const active = rows.filter(({ status }) => status === "active").length;
  return (
    <div className="flex flex-col gap-3">
      <div aria-live="polite" className="flex h-8 items-center justify-between gap-2">
        <p className="text-muted">{`${active} active${hasMore ? " shown" : ""}`}</p>
        {arrivals > 0 && (
          <Button variant="primary" size="small" onClick={catchUp}>
            <ArrowUp />
            {counted(arrivals, "new approval")}
          </Button>
        )}
        {arrivals === 0 && !all && active < rows.length && (
          <Button variant="ghost" size="small" onClick={catchUp}>
            Clear ended
          </Button>
        )}
      </div>
      <ul aria-label="Remembered approvals" className="flex flex-col gap-3">
        {rows.map((grant) => (
          <li key={grant.id}>
            <GrantCard grant={grant} />
          </li>
        ))}
      </ul>
    </div>
  );
}

export function GrantsScreen(): ReactNode {
  const all = useSearchParams().get("view") === "all";
  const query = useLiveList<Grant>("calls", "/grants", all ? {} : { active: "true" });
  useReloadEvery(POLL_MS, "/grants");
  const tabs = [
    { label: "Active", href: "/grants", current: !all },
    { label: "All", href: "/grants?view=all", current: all },
  ];
  // Cards keep their places once shown, so they must not start from an earlier visit's answer.
  const data = query.isFetchedAfterMount ? query.data : undefined;
  return (
    <Page
      title="Remembered"
      description="Approvals that let one session repeat a call without asking again."
      actions={<TabLinks label="Remembered approvals" tabs={tabs} />}
    >
      <Loaded query={{ data, error: query.error }}>
        {(grants) => <GrantList key={String(all)} live={grants} hasMore={query.hasNextPage} all={all} />}
      </Loaded>
      <LoadMore query={query} />
    </Page>
  );
}
