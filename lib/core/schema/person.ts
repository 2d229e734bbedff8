import { z } from "zod";
import { Email, Name } from "./common";

export const Role = z.enum(["admin", "reviewer", "requester", "auditor"]);
export type Role = z.infer<typeof Role>;

/** The others reach only the calls that they may decide or have decided. */
export function readsEverything(role: Role): boolean {
  return role === "admin" || role === "auditor";
}

export const Password = z.string().min(8, "Must have at least 8 characters").max(1024);

export const Person = z.object({
  id: z.string(),
  email: z.string(),
  name: z.string(),
  role: Role,
  groups: z.array(z.string()),
});
export type Person = z.infer<typeof Person>;

/** A person as admins and they themselves see them. `expired` is an invitation that ran out. */
export const Account = Person.extend({
  status: z.enum(["active", "invited", "expired", "disabled"]),
  signs_in_with: z.array(z.enum(["password", "sso"])),
});
export type Account = z.infer<typeof Account>;

/** `name` is null for calls that any reviewer may decide. `members` counts active admins and reviewers. */
export const Group = z.object({ name: z.string().nullable(), quorum: z.number(), members: z.number() });
export type Group = z.infer<typeof Group>;

export const MOST_GROUPS = 256;

const GroupName = Name.refine(
  (name) => name !== "principal",
  "“principal” means the person that an agent acts for, so nobody can be put in it",
);

const GroupNames = z
  .array(GroupName)
  .max(MOST_GROUPS)
  .transform((names) =>
    names.filter((name, at) => names.findIndex((one) => one.toLowerCase() === name.toLowerCase()) === at),
  );

export const ChangePerson = z
  .strictObject({
    name: Name,
    role: Role,
    groups: GroupNames,
    add_groups: GroupNames.describe("Unlike `groups`, this and `remove_groups` leave the other groups alone"),
    remove_groups: z.array(Name).max(MOST_GROUPS),
    was: z
      .strictObject({ name: z.string(), role: Role })
      .partial()
      .describe("What you last saw. A change to a field that someone has changed since is refused"),
    disabled: z.boolean(),
    keep_keys: z
      .array(z.uuid("Must be a key's id").toLowerCase())
      .describe("When an admin is disabled or demoted, the ids of their keys that are not to be revoked"),
  })
  .partial();
export type ChangePerson = z.infer<typeof ChangePerson>;

export const ChangePassword = z.strictObject({ current_password: z.string().max(1024), password: Password });
export type ChangePassword = z.infer<typeof ChangePassword>;

export const CreatePerson = z.strictObject({
  email: Email,
  name: Name,
  role: Role,
  groups: GroupNames.default([]),
  password: Password.optional(),
});
export type CreatePerson = z.infer<typeof CreatePerson>;

export const CreatedPerson = Person.extend({ invitation_url: z.string().nullable() });
export type CreatedPerson = z.infer<typeof CreatedPerson>;

/** `token` is from the link that the server printed: /setup?token=…. `password` is left out when passwords are off. */
export const SetUp = z.strictObject({
  token: z.string(),
  email: Email,
  name: Name,
  password: Password.optional(),
});
export type SetUp = z.infer<typeof SetUp>;

/** `token` is from the invitation link: /invitation?token=… */
export const AcceptInvitation = z.strictObject({ token: z.string(), password: Password });
export type AcceptInvitation = z.infer<typeof AcceptInvitation>;

export type SsoRefusal =
  "Unverified" | "PersonalAccount" | "NotInvited" | "InvitationExpired" | "Disabled" | "OtherAccount";
