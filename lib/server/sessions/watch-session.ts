import { findValue } from "@/lib/core/egress/allowlist";
import { isKilled } from "@/lib/core/gate/kill-scope";
import type { AppActor } from "@/lib/server/actors/actor";
import { assertStillValid, validUntil } from "@/lib/server/actors/key-index";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { openSessionFor, type Session } from "./family";
import { families } from "./family-cache";

interface Question {
  sessionId: string;
  tool: string;
}

/** Throws unless the key and the session both stand. */
async function readStanding(
  runtime: Runtime,
  actor: AppActor,
  sessionId: string,
): Promise<{ session: Session; control: Control }> {
  const { prisma } = runtime.db;
  const control = await runtime.control.fresh();
  assertStillValid(actor, control);
  const family = await families(runtime).load(prisma, await families(runtime).rootOf(prisma, sessionId));
  return { session: openSessionFor(actor, family, sessionId, { control, now: new Date() }), control };
}

/** For a host whose side effect lasts. True the moment a kill switch covers the tool, and false after `seconds`. */
export async function waitForKill(
  runtime: Runtime,
  actor: AppActor,
  { sessionId, tool, seconds, signal }: Question & { seconds: number; signal: AbortSignal },
): Promise<boolean> {
  const giveUpAt = performance.now() + seconds * 1000;
  const subscription = runtime.notices.subscribe(["control", `session:${sessionId}`], signal);
  try {
    for (;;) {
      const { session, control } = await readStanding(runtime, actor, sessionId);
      const effect = control.policy.tools.get(tool)?.effect ?? null;
      if (isKilled(control, { ...session, tool, effect })) return true;
      const left = giveUpAt - performance.now();
      if (left <= 0) return false;
      // No notice comes when a key or a session expires.
      const lapsesAt = Math.min(validUntil(actor, control), session.expiresAt.getTime());
      await subscription.next(Math.min(left, lapsesAt - Date.now()));
      if (subscription.isOver()) return false;
    }
  } finally {
    subscription.close();
  }
}

/** Whether the allowlist covers a URL for this session's agent and this tool. It decides no call. */
export async function isListed(
  runtime: Runtime,
  actor: AppActor,
  { sessionId, tool, url }: Question & { url: string },
): Promise<boolean> {
  const { session, control } = await readStanding(runtime, actor, sessionId);
  const sender = { agent: session.agent, tool, now: new Date() };
  return findValue(control.policy.allowlist, { kind: "url", value: url }, sender) !== undefined;
}
