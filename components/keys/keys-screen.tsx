"use client";

import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Countdown, RelativeTime } from "@/components/ui/time";
import type { Key } from "@/lib/core/schema/key";
import { CreateKeyDialog } from "./create-key-dialog";
import { describeMaker, hasExpired, isLive, KeyActions } from "./key-actions";
import { SigningKeys } from "./signing-keys";

function lastUse({ last_used_at }: Key): ReactNode {
  return last_used_at ? (
    <RelativeTime at={last_used_at} />
  ) : (
    <span className="whitespace-nowrap text-muted">Never</span>
  );
}

function Access({ apiKey: { kind, agent, tools, principal, warnings } }: { apiKey: Key }): ReactNode {
  return (
    <>
      <p className="capitalize">{kind}</p>
      <code className="text-xs text-muted">{agent ?? tools.join(", ")}</code>
      {principal && <p className="text-xs text-muted">Only for {principal}</p>}
      {warnings && <p className="text-xs font-medium text-warning">{warnings.join(" ")}</p>}
    </>
  );
}

function Maker({ apiKey }: { apiKey: Key }): ReactNode {
  const { created_by: maker, owner } = apiKey;
  return (
    <>
      <p>By {describeMaker(apiKey)}</p>
      {owner && owner.id !== maker?.id && <p>Owner: {owner.email}</p>}
      {owner?.is_admin === false && isLive(apiKey) && (
        <p className="font-medium text-warning">No longer an admin</p>
      )}
    </>
  );
}

const COLUMNS: Column<Key>[] = [
  {
    title: "Name",
    cell: (key) => (
      <>
        <div className="flex flex-wrap items-center gap-x-2">
          <p className="font-medium">{key.name}</p>
          {key.suspended && isLive(key) && <Badge tone="warning">Suspended</Badge>}
        </div>
        <code className="text-xs whitespace-nowrap text-muted">{key.hint}…</code>
        {!key.revoked_at && key.expires_at && (
          <p className="text-xs text-muted">
            {key.rotated_at && "Rotated · "}
            {hasExpired(key) ? "Expired" : <Countdown until={key.expires_at} />}
          </p>
        )}
        <div className="mt-1 flex flex-wrap items-baseline gap-x-2 text-xs sm:hidden">
          <Access apiKey={key} />
        </div>
        <div className="text-xs text-muted sm:hidden">
          <p>Last used: {lastUse(key)}</p>
          <Maker apiKey={key} />
        </div>
      </>
    ),
  },
  { title: "Access", kind: "wide", cell: (key) => <Access apiKey={key} /> },
  { title: "Last used", kind: "wide", cell: lastUse },
  {
    title: "Created",
    kind: "wide",
    cell: (key) => (
      <>
        <RelativeTime at={key.created_at} />
        <div className="text-xs text-muted">
          <Maker apiKey={key} />
        </div>
      </>
    ),
  },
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
      {query.data?.some((key) => key.suspended && isLive(key)) && (
        <Notice tone="warning" title="Some keys are suspended">
          They come from someone who is no longer an admin, and are refused. Keep those that you still need,
          and revoke the rest.
        </Notice>
      )}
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
