import { clsx } from "clsx";
import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { ErrorNotice } from "@/components/ui/notice";
import { Steady } from "@/components/ui/steady";
import { type Column, RowAction, RowActions, Table } from "@/components/ui/table";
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
      trigger={<RowAction icon={Pencil} label="Edit" aria-label={`Edit ${entry.match}`} />}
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

interface Removal extends ListedEntry {
  /** Where its row stood. */
  place: number;
}

/** A removed entry keeps its row, so that no other bin moves under the pointer, and so that it can be put back. */
export function EntriesTable({
  data,
  agents,
  tools,
  children,
}: AllowlistPage & { children: ReactNode }): ReactNode {
  const [removals, setRemovals] = useState<Removal[]>([]);
  const others = (id: string): Removal[] => removals.filter((removal) => removal.id !== id);
  // A policy file may hold the very same entry twice.
  const listed = new Map(data.map((row) => [row.id, row]));
  const rows = [...listed.values()];
  for (const removal of removals.toSorted((one, other) => one.place - other.place)) {
    if (!listed.has(removal.id)) rows.splice(removal.place, 0, removal);
  }
  const remove = useChange("control", async (row: ListedEntry) => {
    await api(`/policy/egress/entries/${row.id}`, { method: "DELETE" });
    setRemovals([...others(row.id), { ...row, place: rows.findIndex(({ id }) => id === row.id) }]);
  });
  const restore = useChange("control", async ({ id, entry }: ListedEntry) => {
    await api("/policy/egress?restores=true", { method: "POST", body: entry });
    setRemovals(others(id));
  });
  const isRemoved = (row: ListedEntry): boolean => "place" in row;
  const isBusy = remove.isPending || restore.isPending;

  const columns: Column<ListedEntry>[] = [
    {
      title: "Destination",
      cell: (row) => (
        <div
          className={clsx(
            "flex flex-wrap items-center gap-x-3 gap-y-1",
            isRemoved(row) && "text-muted [&_code]:line-through",
          )}
        >
          <EntrySummary entry={row.entry} warning={row.warning} />
          {row.expired && <Badge tone="warning">Expired</Badge>}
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
      cell: (row) =>
        isRemoved(row) ? (
          <RowActions>
            <Button
              variant="ghost"
              size="small"
              aria-label={`Undo removing ${row.entry.match}`}
              disabled={isBusy}
              onClick={() => restore.mutate(row)}
            >
              <span className="text-accent">Undo</span>
            </Button>
            <span role="status" className="px-2 whitespace-nowrap text-muted">
              Removed
            </span>
          </RowActions>
        ) : (
          <RowActions>
            <EditEntry id={row.id} entry={row.entry} agents={agents} tools={tools} />
            <RowAction
              icon={Trash2}
              label="Remove"
              aria-label={`Remove ${row.entry.match}`}
              disabled={isBusy}
              onClick={() => remove.mutate(row)}
            />
          </RowActions>
        ),
    },
  ];
  return (
    <>
      <ErrorNotice error={remove.submittedAt > restore.submittedAt ? remove.error : restore.error} />
      <Steady value={rows.length > 0}>
        {(hasRows) =>
          hasRows ? (
            <Table label="Allowlist" columns={columns} rows={rows} rowKey={({ id }) => id} />
          ) : (
            children
          )
        }
      </Steady>
    </>
  );
}
