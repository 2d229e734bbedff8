import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import envPaths from "env-paths";

const FOLDERS = envPaths("countersign", { suffix: "" });

/** Countersign's own folder of settings, all of which the sandbox hides. */
export function configFolder(): string {
  return envPaths("countersign", { suffix: "" }).config;
}

/** Holds the key, and what the hook remembers between its runs. */
export const HOOK_FOLDER = path.join(configFolder(), "hook");
export const STATE_FOLDER = path.join(HOOK_FOLDER, "sessions");
export const DEFAULT_DATA_FOLDER = FOLDERS.data;

/** A file name for any outside text. */
export function nameFor(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

/** Writes for the owner alone, and so that a hook running beside this one never reads half of it. */
export function writePrivate(file: string, value: unknown): void {
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const draft = path.join(path.dirname(file), `.${process.pid}.draft`);
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, file);
}

/** Undefined if the file or folder that `act` needs is not there. */
export function ifPresent<Result>(act: () => Result): Result | undefined {
  try {
    return act();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export function readPrivate<Value>(file: string): Value | undefined {
  const text = ifPresent(() => readFileSync(file, "utf8"));
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    // The parser's own message would quote the file, which may be the key.
    throw new Error(`${file} is damaged. Delete it and try again.`);
  }
}
