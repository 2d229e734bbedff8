import { existsSync } from "node:fs";
import path from "node:path";
import { HOW_TO_GIVE_SECRET, loadSecret, secretFile } from "@/lib/server/config/secret";
import type { Settings } from "@/lib/server/config/settings";
import { openDatabase } from "@/lib/server/db/open-database";
import type { Location } from "@/lib/server/db/with-store";
import type { Store } from "@/lib/server/store/commit";
import { ControlCache } from "@/lib/server/store/control";
import { Notices } from "@/lib/server/store/notices";
import { isStartupError, StartupError } from "@/lib/shared/startup-error";

/** Opening a mistyped folder would make a new, empty store in it. */
export function requireStore({ databaseUrl, dataDir }: Location): void {
  if (databaseUrl || existsSync(path.join(dataDir, "database"))) return;
  throw new StartupError(
    `There is no database in ${dataDir}. Run this with the server's COUNTERSIGN_DATA_DIR or DATABASE_URL.`,
  );
}

export function explainLockedFolder(
  { dataDir }: Location,
  advice = "Stop the server first, then run this again.",
): (error: unknown) => never {
  return (error) => {
    if (!isStartupError(error) || error.cause !== "locked") throw error;
    throw new StartupError(`The server is using ${dataDir}. ${advice}`);
  };
}

/** Opens and migrates the store for a command that commits steps, as a server does. */
export async function withSteps(settings: Settings, work: (store: Store) => Promise<void>): Promise<void> {
  requireStore(settings);
  const db = await openDatabase(settings).catch(explainLockedFolder(settings));
  try {
    await work({ db, control: new ControlCache(db), notices: new Notices() });
  } finally {
    await db.close();
  }
}

export function hasSecret(settings: Settings): boolean {
  return Boolean(settings.secret) || (!settings.databaseUrl && existsSync(secretFile(settings)));
}

/** A newly generated one could never be right. */
export async function existingSecret(settings: Settings): Promise<string> {
  if (hasSecret(settings)) return loadSecret(settings);
  throw new StartupError(`This data needs its secret. ${HOW_TO_GIVE_SECRET}`);
}
