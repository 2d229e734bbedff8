import { open, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { AuditStatus, Checkpoint } from "@/lib/core/schema/audit";
import { fileProblem } from "@/lib/shared/file-problem";
import { withProgress } from "@/lib/shared/progress";
import { CommandError, complain, EXIT } from "@/lib/shared/terminal";
import { type AdminClient, adminClient, type ServerOptions } from "../admin-client";

const SEAL_WAIT_MS = 10_000;
const POLL_MS = 250;

/** Never replaces a file, which may be the only evidence, and leaves none half written. */
async function save(
  file: string | undefined,
  content: Iterable<string> | AsyncIterable<Uint8Array>,
): Promise<void> {
  const handle = file
    ? await open(file, "wx").catch((error: NodeJS.ErrnoException) => {
        throw new CommandError(fileProblem("write", file, error), EXIT.invalid);
      })
    : undefined;
  await pipeline(content, handle?.createWriteStream() ?? process.stdout).catch(async (error: Error) => {
    if (file) await rm(file, { force: true });
    throw new CommandError(`The output is incomplete: ${error.message}.`, EXIT.unavailable);
  });
}

function saveJson(file: string | undefined, value: unknown): Promise<void> {
  return save(file, [`${JSON.stringify(value, null, 2)}\n`]);
}

/** Waits for the seal over all that has happened so far. */
async function awaitSeal(client: AdminClient): Promise<Checkpoint> {
  const deadline = Date.now() + SEAL_WAIT_MS;
  let { checkpoint, last_event_id: wanted } = await client.json<AuditStatus>("/audit/status");
  const isBehind = (): boolean => BigInt(checkpoint?.last_id ?? 0) < BigInt(wanted);
  while (isBehind() && Date.now() < deadline) {
    await sleep(POLL_MS);
    ({ checkpoint } = await client.json<AuditStatus>("/audit/status"));
  }
  if (!checkpoint)
    throw new CommandError("The server has sealed nothing yet. See its log.", EXIT.unavailable);
  if (isBehind()) complain(`Events after ${checkpoint.last_id} are not sealed yet, and may be left out.`);
  return checkpoint;
}

export async function saveExport(
  file: string | undefined,
  options: ServerOptions & { names?: boolean },
): Promise<void> {
  const client = adminClient(options);
  await awaitSeal(client);
  const body = (await client.send(`/audit/chain${options.names ? "?names=true" : ""}`))
    .body as unknown as AsyncIterable<Uint8Array>;
  await save(file, !file && process.stdout.isTTY ? body : withProgress(body, "Exporting"));
}

export async function saveCheckpoint(file: string | undefined, options: ServerOptions): Promise<void> {
  await saveJson(file, await awaitSeal(adminClient(options)));
}

export async function saveKeys(file: string | undefined, options: ServerOptions): Promise<void> {
  await saveJson(file, await adminClient(options).json("/audit/keys"));
}
