import { ANONYMOUS, SYSTEM } from "@/lib/server/actors/actor";
import { commit, type Store } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { oneTimeLink, spendLink, startAfresh } from "./invitations";
import { insertPerson } from "./people";
import { recordRefusal, recordSignIn } from "./sign-in";

/** It is hashed with the rest of the token, so an invitation cannot pass for a recovery link. */
const RECOVERY_PREFIX = "cs_recovery_";
const RECOVERY_MS = 3_600_000;

export function isRecoveryToken(token: string): boolean {
  return token.startsWith(RECOVERY_PREFIX);
}

/** Makes this address an enabled admin whose only way in is the link returned. */
export function recoverAdmin(
  store: Store,
  origin: string,
  email: string,
): Promise<{ url: string; created: boolean }> {
  const link = oneTimeLink(origin, RECOVERY_PREFIX, RECOVERY_MS);
  return commit(store, { actor: SYSTEM, changesControl: true }, async (step) => {
    const user = await step.tx.user.findUnique({ where: { email } });
    if (user) {
      await startAfresh(step, user, link);
      await step.tx.user.update({ where: { email }, data: { role: "admin", disabledAt: null } });
    }
    const { id } =
      user ?? (await insertPerson(step, { email, name: "Admin", role: "admin", groups: [], ...link.stored }));
    await step.tx.user.update({ where: { id }, data: { trustedUntil: link.stored.invitationEnds } });
    step.audit({
      action: "person.recovered",
      resource: { type: "person", id },
      details: { was: user && { role: user.role, disabled: user.disabledAt !== null } },
    });
    return { url: link.url, created: !user };
  });
}

/** For a server without passwords, whose provider may be what broke. Returns the sign-in's id. */
export function signInWithRecoveryLink(runtime: Runtime, token: string): Promise<string | null> {
  return commit(runtime, { actor: ANONYMOUS }, async (step) => {
    const user = isRecoveryToken(token) && (await spendLink(step, token));
    if (user) return recordSignIn(step, user, "recovery");
    recordRefusal(step, null, { method: "recovery" });
    return null;
  });
}
