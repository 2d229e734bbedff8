"use client";

import { Activity } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLiveList } from "@/components/data/queries";
import { usePolling } from "@/components/data/use-polling";
import { useReadsEverything } from "@/components/shell/viewer";
import { Card } from "@/components/ui/card";
import { Input, Select } from "@/components/ui/controls";
import { EmptyState } from "@/components/ui/empty-state";
import { Form, SubmitButton } from "@/components/ui/form";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { Table } from "@/components/ui/table";
import type { ListedSession } from "@/lib/core/schema/session";
import { SESSION_COLUMNS } from "./session-columns";

type Filters = Record<string, string>;

function filledIn(values: Filters): Filters {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, text]) => (text.trim() ? [[name, text.trim()]] : [])),
  );
}

export function SessionsScreen(): ReactNode {
  const [filters, setFilters] = useState<Filters>({});
  const query = useLiveList<ListedSession>("calls", "/sessions", filters);
  usePolling(query);
  const readsEverything = useReadsEverything();

  return (
    <Page
      title="Sessions"
      description={
        readsEverything
          ? "Which agent is acting for whom, and on what request."
          : "The sessions that hold a call which you may decide or have decided."
      }
    >
      <Form<Filters>
        className="grid grid-cols-2 gap-2 sm:grid-cols-[1fr_1fr_9rem_auto]"
        onSubmit={(values) => setFilters(filledIn(values))}
      >
        <Input name="agent" aria-label="Agent" placeholder="Agent" autoCapitalize="none" />
        <Input name="principal" aria-label="Principal" placeholder="Principal" autoCapitalize="none" />
        <Select name="status" aria-label="Status" onChange={(event) => event.target.form?.requestSubmit()}>
          <option value="live">Live</option>
          <option value="all">All</option>
        </Select>
        <SubmitButton variant="secondary">Filter</SubmitButton>
      </Form>
      <Loaded query={query}>
        {(sessions) =>
          sessions.length > 0 ? (
            <Table label="Sessions" columns={SESSION_COLUMNS} rows={sessions} rowKey={({ id }) => id} />
          ) : (
            <Card>
              <EmptyState
                icon={Activity}
                title={filters.status === "all" ? "No sessions" : "No live sessions"}
              >
                {filters.agent || filters.principal
                  ? "The filters match whole names, case included."
                  : readsEverything
                    ? "A session appears when an application opens one for its agent."
                    : "A session appears once one of its calls needs you."}
              </EmptyState>
            </Card>
          )
        }
      </Loaded>
      <LoadMore query={query} />
    </Page>
  );
}
