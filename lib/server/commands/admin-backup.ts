import { existsSync } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import type pg from "pg";
import { audit, closeWhatWasOpen } from "@/lib/server/backup/close-what-was-open";
import { dump } from "@/lib/server/backup/dump";
import { alreadyThere, readBackup, writeBackup } from "@/lib/server/backup/file";
import type { Chunks } from "@/lib/server/backup/format";
import { checkBackup, load } from "@/lib/server/backup/load";
import { syncToDisk } from "@/lib/server/config/data-dir";
import { loadSecret, secretFile } from "@/lib/server/config/secret";
import { readSettings } from "@/lib/server/config/settings";
import { movedMark } from "@/lib/server/db/embedded/folder-lock";
import { type Location, withStore } from "@/lib/server/db/with-store";
import { settleSecretFile, usesSecretFile } from "@/lib/server/signing/secret-file";
import { fileProblem } from "@/lib/shared/file-problem";
import { withProgress } from "@/lib/shared/progress";
import { isStartupError, StartupError } from "@/lib/shared/startup-error";
import { say } from "@/lib/shared/terminal";
import { existingSecret, explainLockedFolder, hasSecret, requireStore } from "./admin-store";

type Environment = Record<string, string | undefined>;

function alone(
  location: Location,
  work: (client: pg.ClientBase) => Promise<void>,
  advice?: string,
): Promise<void> {
  return withStore(location, work).catch(explainLockedFolder(location, advice));
}

export async function backup(file: string, env: Environment): Promise<void> {
  const settings = readSettings(env);
  requireStore(settings);
  if (existsSync(file)) throw alreadyThere(file);
  await alone(settings, async (client) => {
    await settleSecretFile(settings, client);
    const given = hasSecret(settings) ? await loadSecret(settings) : undefined;
    await writeBackup(file, withProgress(dump(client, given), "Backing up"));
  });
  const isInFile = usesSecretFile(settings) && hasSecret(settings);
  const secret = isInFile ? secretFile(settings) : "the server's COUNTERSIGN_SECRET";
  say(`Wrote ${file}. A restore also needs the secret, which it does not hold: keep a copy of ${secret}.`);
}

export async function restore(file: string, env: Environment): Promise<void> {
  const settings = readSettings(env);
  const { size } = await stat(file).catch((error: Error) => {
    throw new StartupError(fileProblem("read", file, error));
  });
  const secret = await existingSecret(settings);
  const read = (label: string): Chunks => readBackup(file, (bytes) => withProgress(bytes, label, size));
  await checkBackup(read("Checking"), secret);
  let report: string[] = [];
  const fill = (client: pg.ClientBase): Promise<void> =>
    load(client, { chunks: read("Restoring"), secret }, async ({ made_at }) => {
      const { sessions, calls, grants, sign_ins, links } = await closeWhatWasOpen(client, made_at);
      const admins = await client.query<{ email: string }>(
        "SELECT email FROM users WHERE role = 'admin' AND disabled_at IS NULL ORDER BY email",
      );
      report = [
        `Restored the backup of ${made_at}. Start the server with the same secret.`,
        `Sessions ended: ${sessions}. Open calls cancelled: ${calls}. Grants revoked: ${grants}. Sign-ins ended: ${sign_ins}. One-time links withdrawn: ${links}.`,
        "A call that was cancelled here may have run since then: check before it is submitted again.",
        "The kill switch is engaged, since keys, people, passwords, the policy and webhooks are back as they were then, also those that were revoked or changed later.",
        `Check them at ${settings.url}/restore, and release the switch there. Until then an admin key can only read, engage a switch and revoke keys.`,
        `These admins can release it: ${admins.rows.map(({ email }) => email).join(", ") || "none"}.`,
        "If one of them should not, run `countersign admin disable EMAIL` before you start the server.",
      ];
    });
  await alone(settings, fill, "A restore needs a new folder: name one in COUNTERSIGN_DATA_DIR.");
  for (const line of report) say(line);
}

/** The target stands in for DATABASE_URL, and errors must name what the user typed. */
export function move(to: string, env: Environment): Promise<void> {
  return moveTo(to, env).catch((error: unknown) => {
    if (isStartupError(error))
      error.message = error.message.replace(/^DATABASE_URL|(?<=database at )DATABASE_URL/m, "--to");
    throw error;
  });
}

async function moveTo(to: string, env: Environment): Promise<void> {
  const target = readSettings({ ...env, DATABASE_URL: to });
  if (!target.databaseUrl) throw new StartupError("--to needs a URL, as in postgresql://user@host/database.");
  const source = { ...target, databaseUrl: undefined };
  requireStore(source);
  await alone(source, async (from) => {
    await settleSecretFile(source, from);
    const secret = await existingSecret(source);
    await withStore(target, (client) =>
      load(client, { chunks: withProgress(dump(from), "Moving"), secret }, async () => {
        await audit(client, [{ action: "store.moved", resource: { type: "store", id: null } }]);
        // Before the commit: a crash between the two leaves neither store serving, never both.
        await writeFile(movedMark(source.dataDir), "Moved to PostgreSQL.\n", { flush: true });
        await syncToDisk(source.dataDir);
      }),
    );
  });
  const which = source.secret ? "unchanged" : `set to the text in ${secretFile(source)}`;
  say(`Moved everything, open calls too. ${source.dataDir} will refuse to serve from now on.`);
  say(`Start the server with DATABASE_URL set to that database, and COUNTERSIGN_SECRET ${which}.`);
}
