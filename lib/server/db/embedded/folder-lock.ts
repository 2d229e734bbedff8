import { closeSync, constants, existsSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "fs-native-extensions";
import { unusableFolder } from "@/lib/server/config/data-dir";
import { StartupError } from "@/lib/shared/startup-error";

/** A killed process keeps its lock for the moment that the kernel takes to tear it down. */
const PATIENCE_MS = 1_000;

/** A folder with this file is never opened again: a confirmation could be spent both here and in its copy. */
export function movedMark(folder: string): string {
  return path.join(folder, "moved");
}

/**
 * Takes the operating system's lock on the folder and returns its release. The kernel holds it for exactly as
 * long as the process lives, so it cannot go stale after a crash or be lost by an owner that is busy or stopped.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  const file = path.join(folder, "lock");
  const descriptor = openLockFile(file);
  const deadline = Date.now() + PATIENCE_MS;
  while (!tryLock(descriptor)) {
    if (Date.now() > deadline) {
      closeSync(descriptor);
      const owner = (await readFile(file, "utf8").catch(() => "")).trim() || "unknown";
      throw new StartupError(
        `Another Countersign (process ${owner}) is already using ${folder}, and two would corrupt its database. Stop that one, choose another COUNTERSIGN_DATA_DIR, or set DATABASE_URL to run several servers.`,
        { cause: "locked" },
      );
    }
    await sleep(25);
  }
  if (existsSync(movedMark(folder))) {
    closeSync(descriptor);
    throw new StartupError(
      `The data in ${folder} was moved to PostgreSQL. Set DATABASE_URL and COUNTERSIGN_SECRET to use it there. Only if the move failed and left that database empty, delete ${movedMark(folder)}.`,
    );
  }
  ftruncateSync(descriptor);
  writeSync(descriptor, `${process.pid}\n`);
  return () => closeSync(descriptor);
}

function openLockFile(file: string): number {
  try {
    return openSync(file, constants.O_RDWR | constants.O_CREAT, 0o600);
  } catch (error) {
    throw unusableFolder(path.dirname(file), error);
  }
}
