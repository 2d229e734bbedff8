import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Loaded } from "@/components/ui/loaded";
import { type Column, Table } from "@/components/ui/table";
import { Countdown, RelativeTime } from "@/components/ui/time";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { SigningKey } from "@/lib/core/schema/key";

const COLUMNS: Column<SigningKey>[] = [
  { title: "Key id", cell: ({ id }) => <code className="text-xs">{id}</code> },
  {
    title: "State",
    cell: ({ retires_at }) =>
      retires_at ? (
        <>
          Retiring, <Countdown until={retires_at} />
        </>
      ) : (
        <Badge tone="success">Signing</Badge>
      ),
  },
  { title: "Created", kind: "wide", cell: ({ created_at }) => <RelativeTime at={created_at} /> },
];

function Rotate(): ReactNode {
  return (
    <ConfirmDialog<{ retire: string }>
      trigger={
        <Button size="small" disabled={!useHydrated()}>
          Rotate signing key
        </Button>
      }
      title="Rotate the signing key?"
      description="New confirmations are signed with a new key."
      confirm="Rotate"
      variant="primary"
      topic="control"
      onConfirm={({ retire }) =>
        api("/signing-keys/rotate", { method: "POST", body: { retire_now: retire === "now" } })
      }
    >
      <Field
        label="Retire the old key"
        hint="At once, its confirmations are refused, and agents must read their calls again for fresh ones."
      >
        <Select name="retire">
          <option value="later">When no longer needed</option>
          <option value="now">At once</option>
        </Select>
      </Field>
    </ConfirmDialog>
  );
}

export function SigningKeys(): ReactNode {
  const query = useLiveList<SigningKey>("control", "/signing-keys");
  return (
    <Section title="Signing key" aside={<Rotate />}>
      <p className="text-muted">
        Signs each confirmation. Its public half is at <code className="text-xs">/.well-known/jwks.json</code>
        .
      </p>
      <Loaded query={query}>
        {(keys) => <Table label="Signing keys" columns={COLUMNS} rows={keys} rowKey={({ id }) => id} />}
      </Loaded>
    </Section>
  );
}
