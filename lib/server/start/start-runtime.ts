import { sealEvents } from "@/lib/server/audit/seal-events";
import { storeKeyUses } from "@/lib/server/auth/key-uses";
import { prepareFirstRun } from "@/lib/server/auth/set-up";
import { forgetOldSignIns } from "@/lib/server/auth/sign-in";
import { expireCalls } from "@/lib/server/calls/close-calls";
import { endRevokedSessions } from "@/lib/server/calls/end-session";
import { escalateCalls } from "@/lib/server/calls/escalate-calls";
import { followPolicy } from "@/lib/server/calls/follow-requirements";
import { STORE_WAITS_MS, storeWaits, tidyQueue } from "@/lib/server/calls/presence";
import { indexCalls } from "@/lib/server/calls/search/index-calls";
import { readSettings, type Settings } from "@/lib/server/config/settings";
import { countNewLimits, pruneCounters } from "@/lib/server/limits/counters";
import { retryWaitingCalls } from "@/lib/server/notify/catch-up";
import { startDelivering } from "@/lib/server/notify/deliver";
import { pruneLog } from "@/lib/server/notify/delivery-log";
import { forgetOldPosts } from "@/lib/server/notify/send-slack";
import { eraseOldContent } from "@/lib/server/retention/erase";
import { controlUnder, ensureSigningKey } from "@/lib/server/signing/signing-keys";
import { rollUp } from "@/lib/server/stats/roll-up";
import { Notices } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { startJobs } from "./jobs";
import { openWithSecret } from "./open-with-secret";

export interface StartedRuntime extends Runtime {
  /** The link that creates the first admin, if there was none at start. */
  setupUrl: string | null;
  /** Ends long polls and streams, so that the server can close. */
  drain(): void;
  close(): Promise<void>;
}

export async function startRuntime(settings: Settings): Promise<StartedRuntime> {
  const { db, secret } = await openWithSecret(settings);
  const runtime: StartedRuntime = {
    settings,
    secret,
    db,
    control: controlUnder(secret, db),
    notices: new Notices(),
    state: new Map(),
    cleanUps: [],
    setupUrl: null,
    drain: () => runtime.notices.drain(),
    async close() {
      runtime.drain();
      await Promise.all(runtime.cleanUps.map((cleanUp) => cleanUp()));
      // Not worth failing a shutdown for.
      await storeKeyUses(runtime).catch(() => {});
      await db.close();
    },
  };
  if (db.reserved) {
    const reserved = { ...db, ...db.reserved };
    runtime.urgent = { ...runtime, db: reserved, control: runtime.control.through(reserved) };
  }
  try {
    await runtime.notices.listenTo(db);
    await ensureSigningKey(runtime);
    runtime.setupUrl = await prepareFirstRun(runtime);
    runtime.cleanUps.push(await startDelivering(runtime));
  } catch (error) {
    await db.close();
    throw error;
  }
  const stopJobs = startJobs([
    { name: "expire calls", everyMs: 1000, run: () => expireCalls(runtime) },
    { name: "escalate calls", everyMs: 500, run: () => escalateCalls(runtime) },
    { name: "end revoked sessions", everyMs: 1000, run: () => endRevokedSessions(runtime) },
    { name: "store the waits of agents", everyMs: STORE_WAITS_MS, run: () => storeWaits(runtime) },
    { name: "tidy the queue", everyMs: 600_000, run: () => tidyQueue(runtime) },
    { name: "have waiting calls follow the policy", everyMs: 1000, run: () => followPolicy(runtime) },
    { name: "count new limits", everyMs: 1000, run: () => countNewLimits(runtime) },
    { name: "prune the counters of limits", everyMs: 3_600_000, run: () => pruneCounters(runtime) },
    { name: "roll up figures", everyMs: 2000, run: () => rollUp(runtime) },
    { name: "index calls for search", everyMs: 1000, run: () => indexCalls(runtime) },
    { name: "seal the audit log", everyMs: 1000, run: () => sealEvents(runtime) },
    { name: "store last uses of keys", everyMs: 30_000, run: () => storeKeyUses(runtime) },
    { name: "erase old content", everyMs: 60_000, run: () => eraseOldContent(runtime) },
    { name: "forget old sign-ins", everyMs: 3_600_000, run: () => forgetOldSignIns(runtime) },
    { name: "announce calls that Slack refused", everyMs: 10_000, run: () => retryWaitingCalls(runtime) },
    { name: "prune the delivery log", everyMs: 30_000, run: () => pruneLog(runtime) },
    { name: "forget old Slack messages", everyMs: 3_600_000, run: () => forgetOldPosts(runtime) },
  ]);
  runtime.cleanUps.push(stopJobs);
  return runtime;
}

const shared = globalThis as { countersignRuntime?: Promise<StartedRuntime> };

/** The process's runtime. The launcher and Next's bundle each have a copy of this module, and must share it. */
export function getRuntime(): Promise<StartedRuntime> {
  if (!shared.countersignRuntime) {
    const settings = readSettings(process.env);
    process.env.NEXTAUTH_URL = settings.url;
    shared.countersignRuntime = startRuntime(settings).catch((error) => {
      shared.countersignRuntime = undefined;
      throw error;
    });
  }
  return shared.countersignRuntime;
}
