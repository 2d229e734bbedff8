"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Globe } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Input, Select } from "@/components/ui/controls";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { counted } from "@/lib/core/schema/counted";
import type { AllowlistPage } from "@/lib/core/schema/egress";
import { AddEntryForm } from "./add-entry-form";
import { CheckDialog } from "./check-dialog";
import { EntriesTable } from "./entries-table";
import { ImportDialog } from "./import-dialog";
import { RecentlyStopped } from "./recently-stopped";

const PAGE_SIZE = 25;

interface View {
  q: string;
  start: number;
}

function UnlistedSetting({ unlisted }: { unlisted: string }): ReactNode {
  const set = useChange("control", (next: string) =>
    api("/policy/egress", { method: "PATCH", body: { unlisted: next } }),
  );
  return (
    <>
      <Card className="flex flex-wrap items-center justify-between gap-3 p-4">
        <div>
          <label htmlFor="unlisted" className="font-medium">
            Unlisted destinations
          </label>
          <p className="text-muted">What happens to a call that sends anywhere else.</p>
        </div>
        <Select
          id="unlisted"
          className="w-full sm:w-44"
          value={set.isPending ? set.variables : unlisted}
          disabled={set.isPending}
          onChange={(event) => set.mutate(event.target.value)}
        >
          <option value="deny">Deny the call</option>
          <option value="ask">Ask a person</option>
        </Select>
      </Card>
      <ErrorNotice error={set.error} />
    </>
  );
}

function Entries({
  page,
  view,
  onView,
}: {
  page: AllowlistPage;
  view: View;
  onView: (view: View) => void;
}): ReactNode {
  const { q, start } = view;
  const { total } = page;
  const search = (
    <div className="w-44 sm:w-64">
      <Input
        type="search"
        aria-label="Search the entries"
        placeholder="Search"
        maxLength={256}
        value={q}
        onChange={(event) => onView({ q: event.target.value, start: 0 })}
      />
    </div>
  );
  return (
    <Section title={counted(total, "entry", "entries")} aside={search}>
      <EntriesTable key={JSON.stringify(view)} {...page}>
        <Card>
          <EmptyState icon={Globe} title={q ? "No entry has that text" : "Nothing is listed yet"}>
            {q
              ? "A wildcard or a range may still cover it: try “Would this pass?”."
              : "Add the domains, hosts and accounts that your agents work with."}
          </EmptyState>
        </Card>
      </EntriesTable>
      {(total > PAGE_SIZE || start > 0) && (
        <div className="flex items-center justify-end gap-2">
          <p className="mr-auto text-muted tabular-nums">
            {Math.min(start + 1, total).toLocaleString()}–
            {Math.min(start + PAGE_SIZE, total).toLocaleString()} of {total.toLocaleString()}
          </p>
          <Button
            size="small"
            repeats
            disabled={start === 0}
            onClick={() => onView({ q, start: start - PAGE_SIZE })}
          >
            Previous
          </Button>
          <Button
            size="small"
            repeats
            disabled={start + PAGE_SIZE >= total}
            onClick={() => onView({ q, start: start + PAGE_SIZE })}
          >
            Next
          </Button>
        </div>
      )}
    </Section>
  );
}

export function AllowlistScreen(): ReactNode {
  const [view, setView] = useState<View>({ q: "", start: 0 });
  const path = `/policy/egress?${new URLSearchParams({ q: view.q, cursor: `${view.start}`, limit: `${PAGE_SIZE}` })}`;
  const query = useQuery({
    queryKey: ["control", path],
    queryFn: () => api<AllowlistPage>(path),
    placeholderData: keepPreviousData,
  });
  const scopes = { agents: query.data?.agents ?? [], tools: query.data?.tools ?? [] };
  const actions = (
    <div className="flex gap-2">
      <CheckDialog {...scopes} />
      <ImportDialog />
      <Button onClick={() => location.assign("/api/v1/policy/egress/export")}>Export</Button>
    </div>
  );
  return (
    <Page
      title="Allowlist"
      description="Where agents may send things. Each change takes effect at once."
      actions={actions}
    >
      <Loaded query={query}>
        {(page) => (
          <>
            <UnlistedSetting unlisted={page.unlisted} />
            <AddEntryForm {...scopes} />
            <RecentlyStopped />
            <Entries page={page} view={view} onView={setView} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
