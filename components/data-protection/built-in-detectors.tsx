import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { type Column, Table } from "@/components/ui/table";
import { BUILT_IN, type BuiltIn, type Detector } from "@/lib/core/dlp/detectors";

const COVERS: Record<BuiltIn, string> = {
  credential:
    "API tokens of well-known services, JWTs, passwords in URLs, and Countersign's own keys. Placeholders and vendors' examples pass, and doubtful ones go to a person",
  private_key: "PEM, OpenSSH, PGP, PuTTY and age private keys",
  card: "Card numbers with a real issuer prefix, length and check digit, except published test cards",
  kr_rrn: "Korean resident registration numbers with a valid birth date",
  us_ssn: "US social security numbers; nine bare digits only where they are called one",
  restricted: "Passages, ids, addresses and amounts copied from a restricted part",
  confidential: "The same, from a confidential part",
};

export function ActionBadge({ action }: Pick<Detector, "action">): ReactNode {
  return <Badge>{action === "deny" ? "Deny" : "Ask"}</Badge>;
}

const COLUMNS: Column<Detector>[] = [
  {
    title: "Detector",
    cell: ({ id }) => (
      <>
        <code className="text-[0.8125rem]">{id}</code>
        <p className="text-muted">{COVERS[id as BuiltIn]}</p>
      </>
    ),
  },
  { title: "Then", cell: ({ action }) => <ActionBadge action={action} /> },
];

export function BuiltInDetectors(): ReactNode {
  return (
    <Section title="Built in">
      <Table
        label="Built-in detectors"
        columns={COLUMNS}
        rows={Object.values(BUILT_IN)}
        rowKey={({ id }) => id}
      />
    </Section>
  );
}
