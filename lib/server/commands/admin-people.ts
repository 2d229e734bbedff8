import { Email } from "@/lib/core/schema/common";
import { SYSTEM } from "@/lib/server/actors/actor";
import { applyChange } from "@/lib/server/auth/people";
import { recoverAdmin } from "@/lib/server/auth/recovery";
import { readSettings } from "@/lib/server/config/settings";
import { commit } from "@/lib/server/store/commit";
import { StartupError } from "@/lib/shared/startup-error";
import { withSteps } from "./admin-store";

function readEmail(typed: string): string {
  const email = Email.safeParse(typed).data;
  if (!email) throw new StartupError(`“${typed}” is not a mail address.`);
  return email;
}

export async function recover(typedEmail: string): Promise<void> {
  const email = readEmail(typedEmail);
  const settings = readSettings(process.env);
  await withSteps(settings, async (store) => {
    const { url, created } = await recoverAdmin(store, settings.url, email);
    console.log(
      created
        ? `Created the admin ${email}.`
        : `${email} is an admin, and their earlier sign-ins have ended. Any passkeys of theirs are removed.`,
    );
    console.log(`With the server running, open this one-time link within an hour:\n${url}`);
  });
}

/** Unlike the console, it may disable the last admin: whoever can run this can also run `recover`. */
export async function disable(typedEmail: string, env: Record<string, string | undefined>): Promise<void> {
  const email = readEmail(typedEmail);
  await withSteps(readSettings(env), async (store) => {
    const revoked = await commit(store, { actor: SYSTEM, changesControl: true }, async (step) => {
      const user = await step.tx.user.findUnique({ where: { email } });
      if (!user) throw new StartupError(`Nobody has the address ${email}, and nothing was changed.`);
      await applyChange(step, user, { disabled: true });
      return (await step.tx.apiKey.count({ where: { revokedAt: { not: null } } })) - step.control.revocations;
    });
    console.log(`${email} is disabled. Keys revoked: ${revoked}.`);
  });
}
