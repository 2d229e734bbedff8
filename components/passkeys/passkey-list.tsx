import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { formatMoment } from "@/components/ui/format-time";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import type { OwnPasskeys, Passkey } from "@/lib/core/schema/passkey";
import { type CheckValues, changePasskey } from "./ceremonies";
import { CheckField } from "./check-field";

function Actions({ passkey, own }: { passkey: Passkey; own: OwnPasskeys }): ReactNode {
  const { id, name, holder, status, created_at } = passkey;
  const isOwn = useViewer().person.id === holder.id;
  const whose = `${isOwn ? "Your" : `${holder.email}'s`} passkey “${name}”`;
  const question =
    status === "restored"
      ? `${whose} came back with the backup. Make sure that it has not been lost or removed since.`
      : `Ask ${holder.email}, outside this console, whether they added “${name}” on ${formatMoment(created_at)}. An agent in their browser could have.`;
  return (
    <div className="flex gap-2">
      {status !== "confirmed" && (own.confirms === "anyone" || (own.confirms === "self" && isOwn)) && (
        <ConfirmDialog<CheckValues>
          trigger={<Button size="small">Confirm</Button>}
          title="Confirm this passkey?"
          description={`${question} Once confirmed, it can approve calls.`}
          confirm="Confirm passkey"
          variant="primary"
          topic="control"
          onConfirm={(values) => changePasskey("confirm", id, own.check, values)}
        >
          <CheckField check={own.check} />
        </ConfirmDialog>
      )}
      <ConfirmDialog<CheckValues>
        trigger={<Button size="small">Remove</Button>}
        title="Remove this passkey?"
        description={`${whose} stops working at once, and so do its approvals of calls that have not run. A new first passkey approves nothing until an admin confirms it with theirs.`}
        confirm="Remove passkey"
        topic="control"
        onConfirm={(values) => changePasskey("remove", id, isOwn ? own.check : null, values)}
      >
        {isOwn && <CheckField check={own.check} />}
      </ConfirmDialog>
    </div>
  );
}

interface PasskeyListProps {
  passkeys: Passkey[];
  own: OwnPasskeys;
  /** For a list of several people's. */
  withHolders?: boolean;
  empty: string;
}

export function PasskeyList({ passkeys, own, withHolders, empty }: PasskeyListProps): ReactNode {
  if (passkeys.length === 0) return <Card className="px-4 py-3 text-muted">{empty}</Card>;
  return (
    <Card>
      <ul className="divide-y">
        {passkeys.map((passkey) => (
          <li key={passkey.id} className="flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-3">
            <div className="min-w-0 flex-1 basis-56 wrap-anywhere">
              <div className="flex flex-wrap items-center gap-x-2">
                <p className="font-medium">
                  <OutsideText>{withHolders ? passkey.holder.email : passkey.name}</OutsideText>
                </p>
                {passkey.status === "waiting" && <Badge tone="warning">Not confirmed</Badge>}
                {passkey.status === "restored" && <Badge tone="warning">Off since the restore</Badge>}
              </div>
              <p className="text-xs text-muted">
                {withHolders && <OutsideText>{`${passkey.name} · `}</OutsideText>}
                Added <RelativeTime at={passkey.created_at} /> ·{" "}
                {passkey.last_used_at ? (
                  <>
                    Used <RelativeTime at={passkey.last_used_at} />
                  </>
                ) : (
                  "Never used"
                )}
              </p>
            </div>
            <Actions passkey={passkey} own={own} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
