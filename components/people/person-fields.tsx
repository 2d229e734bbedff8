import { type ReactNode, useState } from "react";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import type { Account, Person, Role } from "@/lib/core/schema/person";
import { OwnedKeys } from "./owned-keys";

const ROLE_HINTS: Record<Role, string> = {
  reviewer: "Approves and denies calls, and can engage the kill switch.",
  requester:
    "Confirms what their own agents ask of them, and can stop those agents. Sees nobody else's calls.",
  auditor: "Reads calls and the audit log, and decides nothing.",
  admin: "Reviews, and manages the policy, keys and people.",
};

export interface PersonValues {
  name: string;
  role: Role;
  groups: string;
}

export function toPersonFields({ name, role, groups }: PersonValues): Omit<Person, "id" | "email"> {
  return { name, role, groups: groups.split(/[,;，、\t]/).flatMap((group) => group.trim() || []) };
}

export function PersonFields({ person }: { person?: Account }): ReactNode {
  const [role, setRole] = useState(person?.role ?? "reviewer");
  return (
    <>
      <Field label="Name">
        <Input name="name" required autoComplete="off" defaultValue={person?.name} />
      </Field>
      <Field label="Role" hint={ROLE_HINTS[role]}>
        <Select name="role" value={role} onChange={(event) => setRole(event.target.value as Role)}>
          <option value="reviewer">Reviewer</option>
          <option value="requester">Requester</option>
          <option value="auditor">Auditor</option>
          <option value="admin">Admin</option>
        </Select>
      </Field>
      <Field
        label="Groups"
        name={person ? "add_groups" : "groups"}
        hint="Their names in the policy, with commas between. Case does not matter."
      >
        <Input
          name="groups"
          autoComplete="off"
          autoCapitalize="none"
          defaultValue={person?.groups.join(", ")}
        />
      </Field>
      {person?.role === "admin" && person.status !== "disabled" && role !== "admin" && (
        <OwnedKeys person={person} />
      )}
    </>
  );
}
