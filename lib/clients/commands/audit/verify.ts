import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { createLocalJWKSet, type LocalJWKSet } from "jose";
import type { z } from "zod";
import { AUDIT_KEY_PREFIX } from "@/lib/core/audit/seal-format";
import { isPastItsKey, openSeal, type Report, type Seal, verifyChain } from "@/lib/core/audit/verify-chain";
import { Checkpoint } from "@/lib/core/schema/audit";
import { Jwks } from "@/lib/core/schema/confirmation";
import { fileProblem } from "@/lib/shared/file-problem";
import { withProgress } from "@/lib/shared/progress";
import { CommandError, EXIT, say } from "@/lib/shared/terminal";

const FINDINGS_SHOWN = 100;

export interface VerifyOptions {
  keys: string;
  checkpoint?: string;
}

function unreadable(file: string, error: unknown): CommandError {
  return new CommandError(fileProblem("read", file, error), EXIT.invalid);
}

async function readSaved<Value>(file: string, schema: z.ZodType<Value>, command: string): Promise<Value> {
  const bytes = await readFile(file).catch((error: Error) => {
    throw unreadable(file, error);
  });
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    throw unreadable(file, `it is not the JSON, in UTF-8, that \`countersign audit ${command}\` writes`);
  }
}

async function readKeys(file: string): Promise<LocalJWKSet> {
  const keys = (await readSaved(file, Jwks, "keys")).keys.filter(({ kid }) =>
    kid?.startsWith(AUDIT_KEY_PREFIX),
  );
  if (keys.length === 0)
    throw unreadable(file, "it holds no audit key. Get that with `countersign audit keys`");
  return createLocalJWKSet({ keys });
}

async function readCheckpoint(file: string, keys: LocalJWKSet): Promise<Seal> {
  const seal = await openSeal(
    (await readSaved(file, Checkpoint.pick({ seal: true }), "checkpoint")).seal,
    keys,
  );
  if (!seal)
    throw unreadable(
      file,
      "this checkpoint was not signed by these keys. If the secret was replaced, get them again",
    );
  if (isPastItsKey(seal))
    throw unreadable(file, "this checkpoint was signed with a secret after it was replaced");
  return seal;
}

async function* readLines(file: string): AsyncGenerator<string> {
  try {
    const { size } = await stat(file);
    const input = Readable.from(withProgress(createReadStream(file), "Verifying", size));
    try {
      yield* createInterface({ input, crlfDelay: Infinity });
    } finally {
      input.destroy();
    }
  } catch (error) {
    throw unreadable(file, error);
  }
}

function describeIntact({ events, passkeyVotes, lastSeal, longestWaitMs }: Report, checkpoint?: Seal): void {
  say(
    `Verified ${events} events, up to event ${lastSeal?.last_id} in seal ${lastSeal?.number} of ${lastSeal?.sealed_at}.`,
  );
  if (passkeyVotes > 0) say(`Approvals whose passkey signed for that very call and digest: ${passkeyVotes}.`);
  say(`The longest wait for a seal was ${Math.ceil(longestWaitMs / 1000)} s.`);
  say(
    checkpoint
      ? `The chain passes through the checkpoint of ${checkpoint.sealed_at}.`
      : "Without --checkpoint, a tail that was cut off or sealed again would not show.",
  );
  if (lastSeal?.retired && lastSeal.number < Number(lastSeal.retired.last_seal)) {
    say(
      "The export ends under a secret that was replaced, and whoever has that could have made it. Only a checkpoint that you kept from then, or a new export, rules that out.",
    );
  }
}

export async function verify(file: string, options: VerifyOptions): Promise<void> {
  const keys = await readKeys(options.keys);
  const checkpoint =
    options.checkpoint === undefined ? undefined : await readCheckpoint(options.checkpoint, keys);
  const report = await verifyChain(readLines(file), keys, checkpoint);
  const { findings } = report;
  if (findings.length === 0) return describeIntact(report, checkpoint);
  for (const finding of findings.slice(0, FINDINGS_SHOWN)) say(finding);
  if (findings.length > FINDINGS_SHOWN) say(`And ${findings.length - FINDINGS_SHOWN} more.`);
  throw new CommandError(`${file} failed verification.`, EXIT.invalid);
}
