"use client";

import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { RelativeTime } from "@/components/ui/time";
import type { Key } from "@/lib/schema/key";
import { CreateKeyDialog } from "./create-key-dialog";

function Revoke({ id, name }: Pick<Key, "id" | "name">): ReactNode {
  return (
    <ConfirmDialog
      trigger={
        <Button variant="ghost" size="small" className="-mr-2">
          Revoke
        </Button>
      }
      title={`Revoke “${name}”?`}
      description="Whatever uses this key stops working at once. This cannot be undone."
      confirm="Revoke key"
      topic="control"
      onConfirm={() => api(`/keys/${id}`, { method: "DELETE" })}
    />
  );
}

const COLUMNS: Column<Key>[] = [
  {
    title: "Name",
    cell: ({ name, hint }) => (
      <>
        <p className="font-medium">{name}</p>
        <code className="text-xs text-muted">{hint}…</code>
      </>
    ),
  },
  {
    title: "Access",
    cell: ({ kind, agent, tools }) => (
      <>
        <p className="capitalize">{kind}</p>
        <code className="text-xs text-muted">{agent ?? tools.join(", ")}</code>
      </>
    ),
  },
  { title: "Created", kind: "wide", cell: (key) => <RelativeTime at={key.created_at} /> },
  {
    title: "Actions",
    kind: "actions",
    cell: ({ id, name, revoked_at }) =>
      revoked_at ? <Badge>Revoked</Badge> : <Revoke id={id} name={name} />,
  },
];

export function KeysScreen(): ReactNode {
  const query = useLiveList<Key>("control", "/keys");
  return (
    <Page
      title="Keys"
      description="How applications and tools identify themselves."
      actions={<CreateKeyDialog />}
    >
      <Loaded query={query}>
        {(keys) =>
          keys.length > 0 ? (
            <Table label="Keys" columns={COLUMNS} rows={keys} rowKey={(key) => key.id} />
          ) : (
            <Card>
              <EmptyState icon={KeyRound} title="No keys yet">
                Create an app key to connect your first agent.
              </EmptyState>
            </Card>
          )
        }
      </Loaded>
      <LoadMore query={query} />
    </Page>
  );
}
