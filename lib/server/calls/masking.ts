// A refused call is masked before it is stored. Version 0.1.0 did not do that, so its rows are masked when read.
import { createHmac } from "node:crypto";
import { LRUCache } from "lru-cache";
import { type MaskedCall, maskReasons } from "@/lib/core/calls/mask-call";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { compilePolicy, EMPTY_POLICY } from "@/lib/core/policy/compile";
import { deriveKey } from "@/lib/server/actors/credentials";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { policyVersion } from "@/lib/server/policy/versions";
import { type HeldPart, heldBy } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { runTask } from "@/lib/server/tasks/run-task";
import { type CallRecord, recordOf, wasRefused } from "./record";

const CACHE_CHARACTERS = 16 * 1024 * 1024;

type MaskedColumns = Pick<CallRow, "tool" | "recordJson" | "analysisJson" | "factsJson" | "factsDigest"> &
  Partial<MaskedCall["args"]>;

const digestKey = perReplica("key of masked digests", ({ secret }) => deriveKey(secret, "masked calls"));

/** Recognises a replay of a masked call. With a plain digest, a reader could try every card number until one fits. */
export function keyedDigest(runtime: Runtime, call: Pick<CallRow, "tool" | "argsDigest">): string {
  return createHmac("sha256", digestKey(runtime)).update(call.argsDigest).update(call.tool).digest("hex");
}

export function maskedColumns(record: CallRecord, call: MaskedCall): MaskedColumns {
  const { tool, args, analysisJson, factsJson, intent, rationale, definition, destinations, masked } = call;
  const reasons = maskReasons(record.reasons, call);
  const kept: CallRecord = { ...record, reasons, intent, rationale, definition, destinations, masked };
  // A refused call is never redeemed, and the digest would confirm a guess at what is masked in its facts.
  return { tool, ...args, analysisJson, factsJson, factsDigest: null, recordJson: JSON.stringify(kept) };
}

/** Whether the stored tool or arguments differ from those that the gate refused. */
export function isAltered({ masked = [] }: Pick<CallRecord, "masked">): boolean {
  return masked.some((field) => field === "tool" || field === "args");
}

const earlierPolicies = perReplica(
  "earlier policies",
  (runtime) =>
    new LRUCache<number, CompiledPolicy>({
      max: 8,
      fetchMethod: async (version) =>
        compilePolicy(version === 0 ? EMPTY_POLICY : (await policyVersion(runtime, version)).policy, version),
      ignoreFetchAbort: true,
    }),
);

const maskedRows = perReplica(
  "masked rows",
  () =>
    new LRUCache<string, MaskedColumns>({
      maxSize: CACHE_CHARACTERS,
      sizeCalculation: (columns) =>
        Object.values(columns).reduce((sum, text) => sum + (text?.length ?? 0), 1),
    }),
);

/** Only the search for restricted text needs parts, so a list seldom has to load a family. */
async function partsToSearch(runtime: Runtime, call: CallRow): Promise<HeldPart[]> {
  const { prisma } = runtime.db;
  const where = { rootId: call.rootId, partJson: { contains: '"classification":"restricted"' } };
  if (call.sensitiveBytes === null || !(await prisma.part.findFirst({ where, select: { ref: true } })))
    return [];
  return heldBy(await families(runtime).holding(prisma, call), call.sessionId, call.partsHeld);
}

async function maskStored(runtime: Runtime, call: CallRow): Promise<MaskedColumns> {
  const record = recordOf(call);
  const { tool, argsJson, analysisJson, factsJson, rootId } = call;
  // The policy that refused it: a later exemption, or a pattern that was since removed, bares nothing.
  const current = runtime.control.cached.policy;
  const policy =
    current.version === call.policyVersion
      ? current
      : await earlierPolicies(runtime).forceFetch(call.policyVersion);
  const parts = await partsToSearch(runtime, call);
  const subject = { policy, argsJson, family: rootId, parts: () => parts };
  return maskedColumns(
    record,
    await runTask(runtime, "maskCall", subject, { ...record, tool, analysisJson, factsJson }),
  );
}

export function lacksMasking(call: Pick<CallRow, "decision" | "recordJson">): boolean {
  return wasRefused(call) && !recordOf(call).masked;
}

/** A call as it may be shown. One that needs no masking is returned itself. Never call it inside a step. */
export async function shownCall(runtime: Runtime, call: CallRow): Promise<CallRow> {
  if (call.erased || !lacksMasking(call)) return call;
  // Lists read a call without its analysis.
  const key = `${call.id} ${call.analysisJson === null}`;
  const columns = maskedRows(runtime).get(key) ?? (await maskStored(runtime, call));
  maskedRows(runtime).set(key, columns);
  return { ...call, ...columns };
}

/** In turn, so that one page of calls never has many families in memory at once. */
export async function shownCalls(
  runtime: Runtime,
  rows: Omit<CallRow, "analysisJson">[],
): Promise<CallRow[]> {
  const shown: CallRow[] = [];
  for (const row of rows) shown.push(await shownCall(runtime, { ...row, analysisJson: null }));
  return shown;
}
