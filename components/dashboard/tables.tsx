import Link from "next/link";
import type { ReactNode } from "react";
import type { Filters } from "@/components/inbox/filters";
import { Section } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import { type Column, Table } from "@/components/ui/table";
import { QUICK_APPROVAL_SECONDS } from "@/lib/core/limits";
import type { NamedFigures, Stats } from "@/lib/core/schema/stats";
import { formatBytes, formatCount } from "./format";
import { bypassHref, callsHref, NEEDED_PERSON, namedBy } from "./links";

export function amount(value: number, href: string | undefined, format = formatCount): ReactNode {
  if (value === 0 || !href) return <span className="whitespace-nowrap text-muted">{format(value)}</span>;
  return (
    <Link href={href} prefetch={false} className="link whitespace-nowrap tabular-nums">
      {format(value)}
    </Link>
  );
}

const FIELDS = {
  agent: { title: "Agent", unnamed: "Unknown" },
  tool: { title: "Tool", unnamed: "Not in the policy" },
};

export function nameColumn(field: keyof typeof FIELDS): Column<NamedFigures> {
  return {
    title: FIELDS[field].title,
    cell: ({ name }) => (
      <p className="font-medium lg:w-36">
        {name === null ? (
          <span className="font-normal text-muted">{FIELDS[field].unnamed}</span>
        ) : (
          <OutsideText>{name}</OutsideText>
        )}
      </p>
    ),
  };
}

export function Breakdown({
  field,
  rows,
  scope,
}: {
  field: keyof typeof FIELDS;
  rows: NamedFigures[];
  scope: Filters;
}): ReactNode {
  const audit = ({ name }: NamedFigures): string =>
    bypassHref(scope, name === null ? { result: "invalid" } : { [field]: name });
  const href = ({ name }: NamedFigures, filters: Filters = {}): string =>
    callsHref(scope, filters, namedBy(field, name));
  const columns: Column<NamedFigures>[] = [
    nameColumn(field),
    { title: "Calls", cell: (row) => amount(row.calls, href(row)) },
    { title: "Unauthorized", cell: (row) => amount(row.unauthorized, href(row, { only: "unauthorized" })) },
    { title: "Held", kind: "wide", cell: (row) => amount(row.needed_person, href(row, NEEDED_PERSON)) },
    { title: "Bypasses", kind: "wide", cell: (row) => amount(row.bypass_attempts, audit(row)) },
    {
      title: "Stopped",
      kind: "wide",
      cell: (row) => amount(row.bytes_stopped, href(row, { only: "data_stopped" }), formatBytes),
    },
    {
      title: "Released",
      kind: "wide",
      cell: (row) => amount(row.bytes_released, href(row, { only: "data_released" }), formatBytes),
    },
    {
      title: "No outcome",
      kind: "wide",
      cell: (row) => amount(row.no_outcome, href(row, { only: "no_outcome" })),
    },
  ];
  return (
    <Section title={`By ${field}`}>
      <Table label={`By ${field}`} columns={columns} rows={rows} rowKey={({ name }) => name ?? ""} />
    </Section>
  );
}

export function Reviewers({ rows, scope }: { rows: Stats["reviewers"]; scope: Filters }): ReactNode {
  const href = (id: string, filters: Filters = {}): string => callsHref(scope, filters, { approved_by: id });
  const columns: Column<Stats["reviewers"][number]>[] = [
    {
      title: "Reviewer",
      cell: ({ name, email }) => (
        <>
          <p className="font-medium">{name}</p>
          <p className="text-xs text-muted max-sm:hidden">{email}</p>
        </>
      ),
    },
    { title: "Approved", cell: (row) => amount(row.approvals, href(row.id)) },
    {
      title: `Within ${QUICK_APPROVAL_SECONDS} s`,
      cell: (row) => amount(row.quick_approvals, href(row.id, { only: "quickly_approved" })),
    },
    { title: "High risk", cell: (row) => amount(row.high_risk_approvals, href(row.id, { risk: "high" })) },
  ];
  return (
    <Section title="By reviewer" aside={<p className="text-xs text-muted">Signs of rubber-stamping</p>}>
      <Table label="By reviewer" columns={columns} rows={rows} rowKey={({ id }) => id} />
    </Section>
  );
}
