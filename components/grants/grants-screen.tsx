"use client";

import { BookmarkCheck } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { TabLinks } from "@/components/ui/tabs";
import type { Grant } from "@/lib/core/schema/grant";
import { GrantCard } from "./grant-card";

export function GrantsScreen(): ReactNode {
  const all = useSearchParams().get("view") === "all";
  const query = useLiveList<Grant>("calls", "/grants", all ? {} : { active: "true" });
  const tabs = [
    { label: "Active", href: "/grants", current: !all },
    { label: "All", href: "/grants?view=all", current: all },
  ];
  return (
    <Page
      title="Remembered"
      description="Approvals that let one session repeat a call without asking again."
      actions={<TabLinks label="Remembered approvals" tabs={tabs} />}
    >
      <Loaded query={query}>
        {(grants) =>
          grants.length > 0 ? (
            <ul aria-label="Remembered approvals" className="flex flex-col gap-3">
              {grants.map((grant) => (
                <li key={grant.id}>
                  <GrantCard grant={grant} />
                </li>
              ))}
            </ul>
          ) : (
            <Card>
              <EmptyState icon={BookmarkCheck} title={all ? "Nothing has been remembered" : "None is active"}>
                When a reviewer approves a call and has it remembered, it is listed here and can be revoked.
              </EmptyState>
            </Card>
          )
        }
      </Loaded>
      <LoadMore query={query} />
    </Page>
  );
}
