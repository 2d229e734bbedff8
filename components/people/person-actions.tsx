import { type LucideIcon, Pencil, RotateCcwKey, UserCheck, UserX } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import type { Account, ChangePerson } from "@/lib/core/schema/person";
import { LinkDialog } from "./link-dialog";
import { keptKeys, OwnedKeys } from "./owned-keys";
import { PersonFields, type PersonValues, toPersonFields } from "./person-fields";

function iconButton(label: string, Icon: LucideIcon, disabled = false): ReactNode {
  return (
    <Button variant="ghost" size="icon" aria-label={label} title={label} disabled={disabled}>
      <Icon />
    </Button>
  );
}

export function PersonActions({ person }: { person: Account }): ReactNode {
  const isViewer = useViewer().person.id === person.id;
  const path = `/users/${person.id}`;
  const change = (body: ChangePerson): Promise<Account> => api(path, { method: "PATCH", body });
  const disabled = person.status === "disabled";
  const reset = person.status === "active" ? "Reset sign-in" : "Invite again";
  return (
    <div className="-mr-2 flex justify-end">
      <ConfirmDialog<PersonValues>
        trigger={iconButton("Edit", Pencil)}
        title={`Edit ${person.email}`}
        description="Changes apply from their next request."
        confirm="Save"
        variant="primary"
        topic="control"
        onConfirm={(values) => change({ ...toPersonFields(values), keep_keys: keptKeys(values) })}
      >
        <PersonFields person={person} />
      </ConfirmDialog>
      <LinkDialog
        trigger={iconButton(reset, RotateCcwKey, isViewer || disabled)}
        title={`${reset}?`}
        description={`${person.email} gets a new invitation. Their sign-ins, password and any earlier link stop working at once.`}
        confirm="Make a new link"
        onConfirm={() => api(`${path}/invitation`, { method: "POST" })}
      />
      <ConfirmDialog<object>
        // A dialog that was opened to disable must not turn into one that enables when another admin is quicker.
        key={String(disabled)}
        trigger={disabled ? iconButton("Enable", UserCheck) : iconButton("Disable", UserX)}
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
    </div>
  );
}
