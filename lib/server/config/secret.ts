import { randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { StartupError } from "@/lib/shared/startup-error";
import { makePrivateFolder, syncToDisk, unusableFolder } from "./data-dir";
import type { Settings } from "./settings";

const MIN_LENGTH = 32;
export const HOW_TO_MAKE = "`openssl rand -base64 32` makes one.";
export const HOW_TO_GIVE_SECRET =
  "Set COUNTERSIGN_SECRET to the secret of the server that it came from. If that server generated its own, it is in the file `secret` in its data folder, and those that it replaced are beside it as `secret.until-*`.";

type SecretSettings = Pick<Settings, "dataDir" | "databaseUrl" | "secret">;

export function secretFile({ dataDir }: SecretSettings): string {
  return path.join(dataDir, "secret");
}

/** Whether `loadSecret` would have to make one. */
export function wouldGenerateSecret(settings: SecretSettings): boolean {
  return settings.secret === undefined && !settings.databaseUrl && !existsSync(secretFile(settings));
}

export function longEnough(variable: string, secret: string): string {
  if (secret.length >= MIN_LENGTH) return secret;
  throw new StartupError(`${variable} must have at least ${MIN_LENGTH} characters. ${HOW_TO_MAKE}`);
}

export function generateSecret(): string {
  return randomBytes(32).toString("base64url");
}

export function writeSecret(file: string, secret: string): Promise<void> {
  return writeFile(file, `${secret}\n`, { mode: 0o600, flush: true });
}

export async function readSecret(file: string): Promise<string> {
  return (await readFile(file, "utf8")).trim();
}

/** The installation's one secret, from which cookie and signing keys are derived. */
export async function loadSecret(settings: SecretSettings): Promise<string> {
  if (settings.secret !== undefined) return longEnough("COUNTERSIGN_SECRET", settings.secret);
  if (settings.databaseUrl) {
    throw new StartupError(
      `DATABASE_URL needs COUNTERSIGN_SECRET, the same on every replica. After a move or a restore, it is the text of the file \`secret\` in the old data folder. For a new database, ${HOW_TO_MAKE}`,
    );
  }
  await makePrivateFolder(settings.dataDir);
  const file = secretFile(settings);
  const secret = await readOrCreate(file).catch((error: unknown) => {
    throw unusableFolder(settings.dataDir, error);
  });
  if (secret.length >= MIN_LENGTH) return secret;
  throw new StartupError(
    `${file} is damaged: it holds fewer than ${MIN_LENGTH} characters. Restore it from a backup, or set COUNTERSIGN_SECRET.`,
  );
}

async function readOrCreate(file: string): Promise<string> {
  if (!existsSync(file)) {
    const draft = `${file}.${randomUUID()}`;
    await writeSecret(draft, generateSecret());
    try {
      // Unlike a rename, a link never replaces the secret that a racing start has just made.
      await link(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      await rm(draft);
    }
    await syncToDisk(path.dirname(file));
  }
  return readSecret(file);
}
