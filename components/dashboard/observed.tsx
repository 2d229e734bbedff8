import Link from "next/link";
import type { ReactNode } from "react";
import { WOULD_LABELS } from "@/components/calls/describe-would";
import type { Filters } from "@/components/inbox/filters";
import { useViewer } from "@/components/shell/viewer";
import { Section } from "@/components/ui/card";
import { type Column, Table } from "@/components/ui/table";
import type { NamedFigures, Stats } from "@/lib/core/schema/stats";
import { formatBytes, formatShare } from "./format";
import { callsHref, namedBy } from "./links";
import { ObservedLeads } from "./observed-leads";
import { amount, nameColumn } from "./tables";
import { outOf, Tile } from "./tiles";

const FATES = ["allow", "ask", "deny"] as const;
const VERBS = { allow: "Allow", ask: "Ask", deny: "Deny" };

/** What the gate would have done with the calls that it let through unchecked. */
export function Observed({ stats: { totals, tools }, scope }: { stats: Stats; scope: Filters }): ReactNode {
  const isAdmin = useViewer().person.role === "admin";
  const rows = tools.filter(({ observed }) => observed > 0).sort((a, b) => b.observed - a.observed);
  const columns: Column<NamedFigures>[] = [
    nameColumn("tool"),
    ...FATES.map((would) => ({
      title: VERBS[would],
      cell: (row: NamedFigures) =>
        amount(row[`would_${would}`], callsHref(scope, { would }, namedBy("tool", row.name))),
    })),
  ];
  return (
    <Section
      title="Observed: what the gate would have done"
      aside={
        isAdmin && (
          <Link href="/policy/suggestions" className="link text-xs whitespace-nowrap">
            See suggestions
          </Link>
        )
      }
    >
      <ObservedLeads scope={scope} unknown={rows.find(({ name }) => name === null)?.observed ?? 0} />
      <div className="mb-1 grid grid-cols-2 gap-3 lg:grid-cols-4">
        {FATES.map((would) => (
          <Tile
            key={would}
            title={WOULD_LABELS[would]}
            value={formatShare(totals[`would_${would}`], totals.observed)}
            note={outOf(totals[`would_${would}`], totals.observed, "observed call")}
            href={callsHref(scope, { would })}
          />
        ))}
        <Tile
          title="Data sent"
          value={formatBytes(totals.bytes_observed)}
          note="Sensitive, and not stopped"
          href={callsHref(scope, { only: "data_observed" })}
          isAlarming={totals.bytes_observed > 0}
        />
      </div>
      <Table label="Observed calls by tool" columns={columns} rows={rows} rowKey={({ name }) => name ?? ""} />
    </Section>
  );
}
