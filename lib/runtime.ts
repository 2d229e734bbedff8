import { sealEvents } from "@/lib/audit/seal-events";
import { createTokenCache, type TokenCache } from "@/lib/auth/authenticate";
import { type KeyUses, storeKeyUses } from "@/lib/auth/key-uses";
import { prepareFirstRun } from "@/lib/auth/set-up";
import { forgetOldSignIns } from "@/lib/auth/sign-in";
import { expireCalls } from "@/lib/calls/close-calls";
import { type CountedSubmits, groupCountedSubmits } from "@/lib/calls/counted-submits";
import { groupSubmissions, type Submissions } from "@/lib/calls/group-commit";
import { readSettings, type Settings } from "@/lib/config/settings";
import type { Database } from "@/lib/db/database";
import { startDelivering } from "@/lib/notify/deliver";
import { forgetOldPosts } from "@/lib/notify/send-slack";
import { eraseOldContent } from "@/lib/retention/erase";
import { FamilyCache } from "@/lib/sessions/family";
import { groupRedemptions, type Redemptions } from "@/lib/sessions/redeem";
import { ensureSigningKey } from "@/lib/sessions/signing-keys";
import { rollUp } from "@/lib/stats/roll-up";
import { Admission } from "@/lib/store/admission";
import { ControlCache } from "@/lib/store/control";
import { startJobs } from "@/lib/store/jobs";
import { Notices } from "@/lib/store/notices";
import { openWithSecret } from "@/lib/store/open-with-secret";

/** One replica's connections and caches. Every operation takes it as its first argument. */
export interface Runtime {
  settings: Settings;
  secret: string;
  db: Database;
  control: ControlCache;
  families: FamilyCache;
  tokens: TokenCache;
  keyUses: KeyUses;
  notices: Notices;
  submissions: Submissions;
  countedSubmits: CountedSubmits;
  redemptions: Redemptions;
  admission: Admission;
  /** This runtime over the reserved connections, if the database has any. */
  urgent?: Runtime;
  /** The link that creates the first admin, if there was none at start. */
  setupUrl: string | null;
  /** Ends long polls and streams, so that the server can close. */
  drain(): void;
  close(): Promise<void>;
}

export async function startRuntime(settings: Settings): Promise<Runtime> {
  const { db, secret } = await openWithSecret(settings);
  let stopJobs = async (): Promise<void> => {};
  let stopDelivering = stopJobs;
  const runtime: Runtime = {
    settings,
    secret,
    db,
    control: new ControlCache(db),
    families: new FamilyCache(),
    tokens: createTokenCache(),
    keyUses: new Map(),
    notices: new Notices(),
    submissions: groupSubmissions(db),
    countedSubmits: groupCountedSubmits(() => runtime),
    redemptions: groupRedemptions(() => runtime),
    admission: new Admission(),
    setupUrl: null,
    drain: () => runtime.notices.drain(),
    async close() {
      runtime.drain();
      await Promise.all([stopJobs(), stopDelivering()]);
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
    stopDelivering = await startDelivering(runtime);
  } catch (error) {
    await db.close();
    throw error;
  }
  stopJobs = startJobs([
    { name: "expire calls", everyMs: 1000, run: () => expireCalls(runtime) },
    { name: "roll up figures", everyMs: 2000, run: () => rollUp(runtime) },
    { name: "seal the audit log", everyMs: 1000, run: () => sealEvents(runtime) },
    { name: "store last uses of keys", everyMs: 30_000, run: () => storeKeyUses(runtime) },
    { name: "erase old content", everyMs: 60_000, run: () => eraseOldContent(runtime) },
    { name: "forget old sign-ins", everyMs: 3_600_000, run: () => forgetOldSignIns(runtime) },
    { name: "forget old Slack messages", everyMs: 3_600_000, run: () => forgetOldPosts(runtime) },
  ]);
  return runtime;
}

const shared = globalThis as { countersignRuntime?: Promise<Runtime> };

/** The process's runtime. The launcher and Next's bundle each have a copy of this module, and must share it. */
export function getRuntime(): Promise<Runtime> {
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
