import { Email } from "@/lib/core/schema/common";
import { recoverAdmin } from "@/lib/server/auth/recovery";
import { readSettings } from "@/lib/server/config/settings";
import { StartupError } from "@/lib/shared/startup-error";
import { withSteps } from "./admin-store";

export async function recover(typedEmail: string): Promise<void> {
  const email = Email.safeParse(typedEmail).data;
  if (!email) throw new StartupError(`“${typedEmail}” is not a mail address.`);
  const settings = readSettings(process.env);
  await withSteps(settings, async (store) => {
    const { url, created } = await recoverAdmin(store, settings.url, email);
    console.log(
      created
        ? `Created the admin ${email}.`
        : `${email} is an admin, and their earlier sign-ins have ended.`,
    );
    console.log(`With the server running, open this one-time link within an hour:\n${url}`);
  });
}
