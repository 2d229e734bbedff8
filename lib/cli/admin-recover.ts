import { existsSync } from "node:fs";
import path from "node:path";
import { recoverAdmin } from "@/lib/auth/recovery";
import { readSettings, type Settings } from "@/lib/config/settings";
import { isStartupError, StartupError } from "@/lib/config/startup-error";
import type { Database } from "@/lib/db/database";
import { openDatabase } from "@/lib/db/open-database";
import { Email } from "@/lib/schema/common";
import { ControlCache } from "@/lib/store/control";
import { Notices } from "@/lib/store/notices";

async function openExisting(settings: Settings): Promise<Database> {
  const { databaseUrl, dataDir } = settings;
  if (!databaseUrl && !existsSync(path.join(dataDir, "database"))) {
    throw new StartupError(
      `There is no database in ${dataDir}. Run this with the server's COUNTERSIGN_DATA_DIR or DATABASE_URL.`,
    );
  }
  return openDatabase(settings).catch((error: unknown) => {
    if (!isStartupError(error) || error.cause !== "locked") throw error;
    throw new StartupError(`The server is using ${dataDir}. Stop the server first, then run this again.`);
  });
}

export async function recover(typedEmail: string): Promise<void> {
  const email = Email.safeParse(typedEmail).data;
  if (!email) throw new StartupError(`“${typedEmail}” is not a mail address.`);
  const settings = readSettings(process.env);
  const db = await openExisting(settings);
  try {
    const store = { db, control: new ControlCache(db), notices: new Notices() };
    const { url, created } = await recoverAdmin(store, settings.url, email);
    console.log(
      created
        ? `Created the admin ${email}.`
        : `${email} is an admin, and their earlier sign-ins have ended.`,
    );
    console.log(`With the server running, open this one-time link within an hour:\n${url}`);
  } finally {
    await db.close();
  }
}
