import { chmod, mkdir, open } from "node:fs/promises";
import path from "node:path";
import { StartupError } from "@/lib/shared/startup-error";

/** Makes a folder for its owner alone. One that is already there keeps its mode: it may be shared, like /tmp. */
export async function makePrivateFolder(folder: string): Promise<void> {
  try {
    if (await mkdir(folder, { recursive: true, mode: 0o700 })) {
      await chmod(folder, 0o700);
      await syncToDisk(path.dirname(folder));
    }
  } catch (error) {
    throw unusableFolder(folder, error);
  }
}

export function unusableFolder(folder: string, cause: unknown): StartupError {
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new StartupError(
    `Cannot use ${folder} (${reason}). Set COUNTERSIGN_DATA_DIR to a folder that this user can write.`,
    { cause },
  );
}

/** Flushes a file, or a folder's list of names. Windows cannot flush through a read-only handle. */
export async function syncToDisk(target: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(target, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
