"use client";

import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Countdown, RelativeTime } from "@/components/ui/time";
import type { Key } from "@/lib/core/schema/key";
import { CreateKeyDialog } from "./create-key-dialog";
import { hasExpired, KeyActions } from "./key-actions";
import { SigningKeys } from "./signing-keys";

function lastUse({ last_used_at }: Key): ReactNode {
  return last_used_at ? (
    <RelativeTime at={last_used_at} />
  ) : (
    <span className="whitespace-nowrap text-muted">Never</span>
  );
}

const COLUMNS: Column<Key>[] = [
  {
    title: "Name",
    cell: (key) => (
      <>
        <p className="font-medium">{key.name}</p>
        <code className="text-xs whitespace-nowrap text-muted">{key.hint}…</code>
        {!key.revoked_at && key.expires_at && (
          <p className="text-xs text-muted">
            {key.rotated_at && "Rotated · "}
            {hasExpired(key) ? "Expired" : <Countdown until={key.expires_at} />}
          </p>
        )}
        <p className="text-xs text-muted sm:hidden">Last used: {lastUse(key)}</p>
      </>
    ),
  },
  {
    title: "Access",
    cell: ({ kind, agent, tools, principal }) => (
      <>
        <p className="capitalize">{kind}</p>
        <code className="text-xs text-muted">{agent ?? tools.join(", ")}</code>
        {principal && <p className="text-xs text-muted">Only for {principal}</p>}
      </>
    ),
  },
  { title: "Last used", kind: "wide", cell: lastUse },
  { title: "Created", kind: "wide", cell: (key) => <RelativeTime at={key.created_at} /> },
  { title: "Actions", kind: "actions", cell: (key) => <KeyActions apiKey={key} /> },
];

export function KeysTable({ keys }: { keys: Key[] }): ReactNode {
  return <Table label="Keys" columns={COLUMNS} rows={keys} rowKey={(key) => key.id} />;
}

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
            <KeysTable keys={keys} />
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
      <SigningKeys />
    </Page>
  );
}
