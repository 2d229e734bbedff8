import type { Step } from "@/lib/server/store/commit";
import { type Family, lineage, type Session } from "./family";
import { reviseFamily } from "./family-step";

/** Leaves time to go on after the call, and spares the calls that follow soon a write of their own. */
const LONGEST_MARGIN_SECONDS = 3600;

/**
 * Makes a session and its ancestors outlast a held call. Their tokens keep the earlier end, or an agent could
 * prolong its own life by asking.
 */
export async function keepAlive(
  step: Step,
  family: Family,
  call: { sessionId: string; expiresAt: Date },
): Promise<void> {
  const sessions = [...lineage(family, call.sessionId)].map((id) => family.sessions.get(id) as Session);
  const margin = Math.min(LONGEST_MARGIN_SECONDS, ...sessions.map(({ ttlSeconds }) => ttlSeconds));
  if (sessions.every(({ expiresAt }) => expiresAt >= call.expiresAt)) return;
  const until = new Date(call.expiresAt.getTime() + margin * 1000);
  await step.tx.$executeRaw`
    UPDATE sessions SET tokens_expire_at = coalesce(tokens_expire_at, expires_at), expires_at = ${until}
    WHERE id = ANY(${sessions.map(({ id }) => id)}::uuid[]) AND expires_at < ${until}`;
  await reviseFamily(step, family.root.id);
}
