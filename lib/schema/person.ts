import { z } from "zod";
import { Email, Name } from "./common";

export const Role = z.enum(["admin", "reviewer", "auditor"]);
export type Role = z.infer<typeof Role>;

export const Password = z.string().min(8, "Must have at least 8 characters").max(1024);

export const Person = z.object({
  id: z.string(),
  email: z.string(),
  name: z.string(),
  role: Role,
  groups: z.array(z.string()),
});
export type Person = z.infer<typeof Person>;

export const CreatePerson = z.strictObject({
  email: Email,
  name: Name,
  role: Role,
  groups: z.array(Name).max(256).default([]),
  password: Password.optional(),
});
export type CreatePerson = z.infer<typeof CreatePerson>;

export const CreatedPerson = Person.extend({ invitation_url: z.string().nullable() });
export type CreatedPerson = z.infer<typeof CreatedPerson>;

/** `token` is from the link that the server printed: /setup?token=… */
export const SetUp = z.strictObject({ token: z.string(), email: Email, name: Name, password: Password });
export type SetUp = z.infer<typeof SetUp>;

/** `token` is from the invitation link: /invitation?token=… */
export const AcceptInvitation = z.strictObject({ token: z.string(), password: Password });
export type AcceptInvitation = z.infer<typeof AcceptInvitation>;
