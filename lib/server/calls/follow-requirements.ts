// Who may decide a waiting call can change without a step on that call: with the policy, or its principal's address.

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { nextEscalation } from "@/lib/core/gate/escalation";
import { DECIDER_PREFIX, readersOf } from "@/lib/core/gate/readers";
import type { Verdict } from "@/lib/core/gate/types";
import { SYSTEM } from "@/lib/server/actors/actor";
import type { Call as CallRow, Prisma } from "@/lib/server/db/generated/client";
import { log } from "@/lib/server/log";
import { commit } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { examineStored, OutOfDate, untilCurrent, type View, verdictOn } from "./judge";
import { recordReaders } from "./need-to-know";
import { askedNow, recordOf, wasRefused } from "./record";

/** How long a save of the policy waits for the waiting calls to follow it. */
const SAVE_WAITS_MS = 2000;

/** A limit's total and the clock move by themselves, and nothing here would notice. */
function isLastingRefusal({ decision, reasons, basis }: Verdict): boolean {
  if (!wasRefused({ decision }) || decision === "DENY_KILL_SWITCH") return false;
  return (
    decision !== "DENY_POLICY" || !(basis.readClock || reasons.some(({ code }) => code.startsWith("limit")))
  );
}

/** For a waiting call that got this verdict under `view`. It takes a step only if something has changed. */
export async function followRequirements(
  runtime: Runtime,
  view: View,
  call: CallRow,
  verdict: Verdict,
): Promise<void> {
  const { id, argsDigest } = call;
  const before = recordOf(call);
  const added = verdict.requirements.filter(
    (one) => !before.requirements.some((other) => isDeepStrictEqual(one, other)),
  );
  const record = { ...before, alsoAsked: added.length > 0 ? added : undefined };
  const requirements = askedNow(record);
  const readers = await runtime.db.prisma.callReader.findMany({
    where: { callId: id, NOT: { name: { startsWith: DECIDER_PREFIX } } },
    select: { name: true, without: true },
  });
  const wanted = readersOf(requirements, view.family.root.principal);
  const isRefused = isLastingRefusal(verdict) || undefined;
  const known = [askedNow(before), new Set(readers), before.isRefused];
  if (isDeepStrictEqual(known, [requirements, new Set(wanted), isRefused])) return;
  await commit(runtime, { actor: SYSTEM, call: id }, async (step) => {
    if (step.control.policy.version !== view.control.policy.version) throw new OutOfDate();
    // It may have been edited, decided or escalated since it was read.
    const stored = await step.tx.call.findFirst({
      where: { id, argsDigest, status: "pending" },
      select: { recordJson: true },
    });
    if (!stored) return;
    const latest = { ...recordOf(stored), alsoAsked: record.alsoAsked, isRefused };
    const escalatesAt = nextEscalation(askedNow(latest), call.createdAt);
    await step.tx.call.updateMany({
      where: { id },
      data: { recordJson: JSON.stringify(latest), escalatesAt },
    });
    // Slack tells any group that may now decide it and has not heard of it.
    await step.tx.$executeRaw`
      INSERT INTO deliveries (target_id, event, subject, data_json, at, due_at)
      SELECT id, 'call.reassigned', ${id}, '{}', now(), date_trunc('milliseconds', now())
      FROM notify_targets WHERE kind = 'slack' AND NOT disabled`;
    await recordReaders(step, call, askedNow(latest));
    step.announce(callsChanged([id]));
  });
}

async function followCalls(runtime: Runtime, where: Prisma.CallWhereInput): Promise<void> {
  const tx = runtime.db.prisma;
  const waiting = { ...where, status: "pending", expiresAt: { gt: new Date() } };
  const failures: unknown[] = [];
  for (const { id, sessionId } of await tx.call.findMany({
    where: waiting,
    select: { id: true, sessionId: true },
  })) {
    if (runtime.notices.draining) return;
    await untilCurrent(runtime, sessionId, async (view) => {
      const call = await tx.call.findFirst({ where: { id, status: "pending" } });
      if (!call) return;
      const verdict = await verdictOn({ ...view, tx }, call, await examineStored(runtime, view, call));
      await followRequirements(runtime, view, call, verdict);
    }).catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

/** For a call that waits again, and may have missed a change while it was approved. */
export function followCall(runtime: Runtime, id: string): Promise<void> {
  return followCalls(runtime, { id });
}

/** After a host has resumed a session with another address for its principal. */
export function followPrincipal(runtime: Runtime, rootId: string): Promise<void> {
  return followCalls(runtime, { rootId });
}

const progress = perReplica("policy that readers follow", () => ({ version: -1, pass: Promise.resolve() }));

/** Judges again each waiting call that is older than the policy, once for each version. Passes take turns. */
export function followPolicy(runtime: Runtime): Promise<void> {
  const state = progress(runtime);
  const pass = state.pass.then(async () => {
    const { policy } = await runtime.control.fresh();
    if (policy.version === state.version) return;
    await followCalls(runtime, { policyVersion: { lt: policy.version } });
    state.version = policy.version;
  });
  state.pass = pass.catch(() => {});
  return pass;
}

/** So that a group which a save has just named finds its calls. A job finishes what takes longer, or fails. */
export async function followSavedPolicy(runtime: Runtime): Promise<void> {
  const pass = followPolicy(runtime).catch((error) =>
    log.warn({ error }, "waiting calls will follow the policy later"),
  );
  await Promise.race([pass, sleep(SAVE_WAITS_MS, undefined, { ref: false })]);
}
