import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, rmSync } from "node:fs";
import { link, rm } from "node:fs/promises";
import path from "node:path";
import { pipeline as pipe, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { syncToDisk } from "@/lib/server/config/data-dir";
import { fileProblem } from "@/lib/shared/file-problem";
import { isStartupError, StartupError } from "@/lib/shared/startup-error";
import { type Chunks, damaged } from "./format";

export function alreadyThere(file: string): StartupError {
  return new StartupError(`${file} exists already, and a backup replaces nothing. Choose another name.`);
}

/** The name appears only once the whole file is on disk. */
export async function writeBackup(file: string, chunks: Chunks): Promise<void> {
  const draft = `${file}.${randomUUID()}.partial`;
  const discard = (signal: NodeJS.Signals): void => {
    rmSync(draft, { force: true });
    process.kill(process.pid, signal);
  };
  process.once("SIGINT", discard).once("SIGTERM", discard);
  try {
    await pipeline(chunks, createGzip(), createWriteStream(draft, { flags: "wx", mode: 0o600, flush: true }));
    // Unlike a rename, a link never replaces a file.
    await link(draft, file);
  } catch (error) {
    if (isStartupError(error)) throw error;
    if ((error as NodeJS.ErrnoException).code === "EEXIST") throw alreadyThere(file);
    throw new StartupError(fileProblem("write", file, error));
  } finally {
    process.off("SIGINT", discard).off("SIGTERM", discard);
    await rm(draft, { force: true }).catch(() => {});
  }
  await syncToDisk(path.dirname(file));
}

/** `watch` sees the file's own bytes, whose number is known. */
export async function* readBackup(file: string, watch = (chunks: Chunks): Chunks => chunks): Chunks {
  try {
    // A failure of either stream ends the reading of the last.
    yield* pipe(Readable.from(watch(createReadStream(file))), createGunzip(), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (message === "incorrect header check") {
      throw new StartupError(`${file} is not gzipped, as a backup is. If it was unpacked, gzip it again.`);
    }
    throw code?.startsWith("Z_") ? damaged(message) : new StartupError(fileProblem("read", file, error));
  }
}
