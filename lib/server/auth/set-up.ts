import { AppError, fieldError } from "@/lib/core/errors";
import type { Person, SetUp } from "@/lib/core/schema/person";
import { SYSTEM } from "@/lib/server/actors/actor";
import { deriveKey, sha256 } from "@/lib/server/actors/credentials";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { assertPasswordsOn, hashPassword } from "./password";
import { insertPerson } from "./people";

export async function needsSetup(runtime: Runtime): Promise<boolean> {
  return (
    (await runtime.db.prisma.user.findFirst({ where: { role: "admin" }, select: { id: true } })) === null
  );
}

function setupToken(runtime: Runtime): string {
  return deriveKey(runtime.secret, "set-up link").toString("base64url");
}

async function createFirstAdmin(runtime: Runtime, input: Omit<SetUp, "token">): Promise<Person | null> {
  const passwordHash =
    runtime.settings.passwords && input.password ? await hashPassword(input.password) : null;
  // The exclusive lock makes two racing set-ups create one admin.
  return commit(runtime, { actor: SYSTEM, changesControl: true }, async (step) => {
    if (await step.tx.user.count({ where: { role: "admin" } })) return null;
    return insertPerson(step, {
      email: input.email,
      name: input.name,
      role: "admin",
      groups: [],
      passwordHash,
    });
  });
}

/** Creates the admin that the settings name, or else returns the link with which someone can. */
export async function prepareFirstRun(runtime: Runtime): Promise<string | null> {
  if (!(await needsSetup(runtime))) return null;
  const { admin, url } = runtime.settings;
  if (!admin) return `${url}/setup?token=${setupToken(runtime)}`;
  await createFirstAdmin(runtime, {
    email: admin.email.toLowerCase(),
    name: "Admin",
    password: admin.password,
  });
  return null;
}

export async function completeSetup(runtime: Runtime, input: SetUp): Promise<Person> {
  if (sha256(input.token) !== sha256(setupToken(runtime))) {
    throw new AppError("forbidden", "This is not the set-up link that the server printed.");
  }
  if (input.password) assertPasswordsOn(runtime.settings);
  else if (runtime.settings.passwords) throw fieldError("/password", "Choose a password");
  const admin = await createFirstAdmin(runtime, input);
  if (!admin) throw new AppError("conflict", "Set-up is already done. Sign in instead.");
  return admin;
}
