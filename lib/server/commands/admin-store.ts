import { existsSync } from "node:fs";
import path from "node:path";
import type { Location } from "@/lib/server/db/with-store";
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
