import { existsSync } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import type pg from "pg";
import { syncToDisk } from "@/lib/server/config/data-dir";
import { loadSecret, readSecret, secretFile, writeSecret } from "@/lib/server/config/secret";
import type { Settings } from "@/lib/server/config/settings";
import { isSecretOf } from "./signing-keys";

// A database and a file cannot change in one commit. So a new secret waits in a second file, the database
// commits, and whoever opens the database next makes the files agree with it.

export function usesSecretFile({ secret, databaseUrl }: Settings): boolean {
  return secret === undefined && !databaseUrl;
}

function stagedFile(settings: Settings): string {
  return `${secretFile(settings)}.next`;
}

export async function stageSecret(settings: Settings, secret: string): Promise<void> {
  await writeSecret(stagedFile(settings), secret);
  await syncToDisk(settings.dataDir);
}

/**
 * Finishes or drops a replacement, and returns the file that now keeps the old secret if it finished one. The
 * database is open, so its lock keeps every other process out.
 */
export async function settleSecretFile(
  settings: Settings,
  db: pg.Pool | pg.ClientBase,
): Promise<string | undefined> {
  const staged = stagedFile(settings);
  if (!usesSecretFile(settings) || !existsSync(staged)) return undefined;
  if (!(await isSecretOf(db, await readSecret(staged)))) {
    await rm(staged);
    return undefined;
  }
  const until = (await stat(staged)).mtime.toISOString().replaceAll(":", "");
  const kept = `${secretFile(settings)}.until-${until}`;
  await writeSecret(kept, await loadSecret(settings));
  await syncToDisk(settings.dataDir);
  await rename(staged, secretFile(settings));
  await syncToDisk(settings.dataDir);
  return kept;
}
