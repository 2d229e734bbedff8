import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, hasStatus } from "@/components/data/api";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { RowAction } from "@/components/ui/table";
import type { Page } from "@/lib/core/schema/common";
import type { Account, ChangePerson } from "@/lib/core/schema/person";
import { keptKeys } from "./owned-keys";
import { PersonFields, type PersonValues, toPersonFields } from "./person-fields";

/** Only what was changed in the form, so that whatever another admin has changed meanwhile stays. */
function changesTo(opened: Account, values: PersonValues): ChangePerson {
  const { name, role, groups } = toPersonFields(values);
  const isSameList = values.groups === opened.groups.join(", ");
  return {
    name: name.trim() === opened.name ? undefined : name,
    role: role === opened.role ? undefined : role,
    add_groups: isSameList ? [] : groups.filter((group) => !opened.groups.includes(group)),
    remove_groups: isSameList ? [] : opened.groups.filter((group) => !groups.includes(group)),
    keep_keys: keptKeys(values),
  };
}

/** `person` stays as it was while the dialog is open, as every row of a table does. */
export function EditPerson({ person }: { person: Account }): ReactNode {
  // What the admin was told that someone else had saved. Saving again replaces just that.
  const [told, setTold] = useState<Account>();

  async function save(values: PersonValues): Promise<void> {
    const { name, role } = told ?? person;
    const body = { ...changesTo(person, values), was: { name, role } } satisfies ChangePerson;
    try {
      await api(`/users/${person.id}`, { method: "PATCH", body });
    } catch (error) {
      if (hasStatus(error, 412))
        setTold((await api<Page<Account>>("/users")).data.find(({ id }) => id === person.id));
      throw error;
    }
  }

  return (
    <ConfirmDialog<PersonValues>
      trigger={<RowAction icon={Pencil} label="Edit" onClick={() => setTold(undefined)} />}
      title={`Edit ${person.email}`}
      description="Changes apply from their next request."
      confirm="Save"
      variant="primary"
      topic="control"
      onConfirm={save}
    >
      <PersonFields person={person} />
    </ConfirmDialog>
  );
}
