import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { RowActions } from "@/components/ui/table";
import type { Key } from "@/lib/core/schema/key";
import { MintDialog } from "./mint-dialog";

export function hasExpired({ expires_at }: Key): boolean {
  return expires_at !== null && Date.parse(expires_at) <= Date.now();
}

/** Whether it is neither revoked nor expired. */
export function isLive(key: Key): boolean {
  return !key.revoked_at && !hasExpired(key);
}

export function describeMaker({ created_by: maker }: Key): string {
  if (!maker) return "someone unknown";
  return maker.type === "key" ? `key “${maker.name}”` : maker.name;
}

function Keep({ apiKey: key }: { apiKey: Key }): ReactNode {
  return (
    <ConfirmDialog
      trigger={
        <Button variant="ghost" size="small">
          Keep
        </Button>
      }
      title={`Keep “${key.name}”?`}
      description={`${key.suspended ? "It works again, and you" : "You"} answer for it from now on. ${key.owner?.email} may still have a copy, so rotate it soon.`}
      confirm="Keep key"
      variant="primary"
      topic="control"
      onConfirm={() => api(`/keys/${key.id}/keep`, { method: "POST" })}
    />
  );
}

/** Stays mounted once the key is rotated, since it is then showing the successor. */
function Rotate({ apiKey: key }: { apiKey: Key }): ReactNode {
  return (
    <MintDialog<{ overlap: string }>
      trigger={
        !key.rotated_at &&
        !key.suspended &&
        !hasExpired(key) && (
          <Button variant="ghost" size="small">
            Rotate
          </Button>
        )
      }
      title={`Rotate “${key.name}”?`}
      description="The new key has the same rights and lifetime, and takes over this one's sessions. If this key has leaked, revoke it too."
      confirm="Rotate key"
      mint={({ overlap }) =>
        api(`/keys/${key.id}/rotate`, { method: "POST", body: { overlap_seconds: Number(overlap) } })
      }
    >
      <Field label="The old key stops">
        <Select name="overlap" defaultValue={86_400}>
          <option value={0}>At once</option>
          <option value={3600}>In 1 hour</option>
          <option value={86_400}>In 1 day</option>
          <option value={7 * 86_400}>In 7 days</option>
        </Select>
      </Field>
    </MintDialog>
  );
}

export function KeyActions({ apiKey: key }: { apiKey: Key }): ReactNode {
  if (key.revoked_at) return <Badge>Revoked</Badge>;
  return (
    <RowActions>
      {isLive(key) && (key.suspended || key.owner?.is_admin === false) && <Keep apiKey={key} />}
      <Rotate apiKey={key} />
      <ConfirmDialog
        trigger={
          <Button variant="ghost" size="small">
            Revoke
          </Button>
        }
        title={`Revoke “${key.name}”?`}
        description={`Whatever uses this key stops working at once${key.kind === "app" ? ", and its sessions end" : ""}. This cannot be undone.`}
        confirm="Revoke key"
        topic="control"
        onConfirm={() => api(`/keys/${key.id}`, { method: "DELETE" })}
      />
    </RowActions>
  );
}
