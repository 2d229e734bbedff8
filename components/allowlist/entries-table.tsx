import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { ErrorNotice } from "@/components/ui/notice";
import { type Column, Table } from "@/components/ui/table";
import { RelativeTime } from "@/components/ui/time";
import type { AllowlistPage, ListedEntry } from "@/lib/core/schema/egress";
import {
  DetailFields,
  type EntryValues,
  KindField,
  MatchField,
  ScopeFields,
  type Scopes,
  toEntry,
} from "./entry-fields";
import { EntrySummary } from "./entry-summary";

function EditEntry({ id, entry, ...scopes }: Scopes & Pick<ListedEntry, "id" | "entry">): ReactNode {
  return (
    <ConfirmDialog<EntryValues>
      trigger={
        <Button variant="ghost" size="icon" title="Edit" aria-label={`Edit ${entry.match}`}>
          <Pencil />
        </Button>
      }
      title="Edit entry"
      description="The change also applies to calls that are approved and have not run yet."
      confirm="Save"
      variant="primary"
      topic="control"
      onConfirm={(values) =>
        api(`/policy/egress/entries/${id}`, { method: "PUT", body: toEntry(values, entry) })
      }
    >
      <KindField defaultValue={entry.kind} />
      <MatchField defaultValue={entry.match} />
      <div className="grid grid-cols-2 gap-3">
        <ScopeFields {...scopes} entry={entry} />
      </div>
      <DetailFields entry={entry} />
    </ConfirmDialog>
  );
}

export function EntriesTable({ data, agents, tools }: AllowlistPage): ReactNode {
  const remove = useChange("control", (id: string) =>
    api(`/policy/egress/entries/${id}`, { method: "DELETE" }),
  );
  const columns: Column<ListedEntry>[] = [
    {
      title: "Destination",
      cell: ({ entry, expired, warning }) => (
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <EntrySummary entry={entry} warning={warning} />
          {expired && <Badge tone="warning">Expired</Badge>}
        </div>
      ),
    },
    {
      title: "Last used",
      kind: "wide",
      cell: ({ last_used_at }) => (
        <span className="whitespace-nowrap text-muted">
          {last_used_at ? <RelativeTime at={last_used_at} /> : "Never"}
        </span>
      ),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: ({ id, entry }) => (
        <div className="-mr-2 flex">
          <EditEntry id={id} entry={entry} agents={agents} tools={tools} />
          <Button
            variant="ghost"
            size="icon"
            title="Remove"
            aria-label={`Remove ${entry.match}`}
            disabled={remove.isPending}
            onClick={() => remove.mutate(id)}
          >
            <Trash2 />
          </Button>
        </div>
      ),
    },
  ];
  // A policy file may hold the very same entry twice.
  const rows = [...new Map(data.map((row) => [row.id, row])).values()];
  return (
    <>
      <ErrorNotice error={remove.error} />
      <Table label="Allowlist" columns={columns} rows={rows} rowKey={({ id }) => id} />
    </>
  );
}
