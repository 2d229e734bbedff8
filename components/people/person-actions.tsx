import { RotateCcwKey, UserCheck, UserX } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useViewer } from "@/components/shell/viewer";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { RowAction, RowActions } from "@/components/ui/table";
import type { Account, ChangePerson } from "@/lib/core/schema/person";
import { EditPerson } from "./edit-person";
import { LinkDialog } from "./link-dialog";
import { keptKeys, OwnedKeys } from "./owned-keys";

export function PersonActions({ person }: { person: Account }): ReactNode {
  const isViewer = useViewer().person.id === person.id;
  const path = `/users/${person.id}`;
  const change = (body: ChangePerson): Promise<Account> => api(path, { method: "PATCH", body });
  const disabled = person.status === "disabled";
  const reset = person.status === "active" ? "Reset sign-in" : "Invite again";
  return (
    <RowActions>
      <EditPerson person={person} />
      <LinkDialog
        trigger={<RowAction icon={RotateCcwKey} label={reset} disabled={isViewer || disabled} />}
        title={`${reset}?`}
        description={`${person.email} gets a new invitation. Their sign-ins, password, passkeys and any earlier link stop working at once.`}
        confirm="Make a new link"
        onConfirm={() => api(`${path}/invitation`, { method: "POST" })}
      />
      <ConfirmDialog<object>
        trigger={<RowAction icon={disabled ? UserCheck : UserX} label={disabled ? "Enable" : "Disable"} />}
        title={`${disabled ? "Enable" : "Disable"} ${person.email}?`}
        description={
          disabled
            ? "They can sign in again, with the role and groups that they had. Keys that were revoked stay revoked."
            : "They are signed out at once, and their approvals of calls that still wait no longer count."
        }
        confirm={disabled ? "Enable person" : "Disable person"}
        variant={disabled ? "primary" : "danger"}
        topic="control"
        onConfirm={(values) => change({ disabled: !disabled, keep_keys: keptKeys(values) })}
      >
        {person.role === "admin" && !disabled && <OwnedKeys person={person} />}
      </ConfirmDialog>
    </RowActions>
  );
}
