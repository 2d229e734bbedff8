import { sha256 } from "@/lib/server/actors/credentials";
import type { Tx } from "@/lib/server/db/database";
import type { NewEvent } from "@/lib/server/store/event";

const FREE_ATTEMPTS = 5;
const LONGEST_DELAY_SECONDS = 60;

interface Allowance {
  /** The seconds left to wait, or 0 if the attempt may go ahead. */
  seconds: number;
  /** If this attempt fails, a throttle begins. */
  isLastFree: boolean;
}

/**
 * Counts the attempt before the password is checked, in one statement, so that parallel guesses and several
 * replicas share one allowance. A free attempt sets `retry_at` too, since old counts are forgotten by it.
 */
export async function takeAttempt(prisma: Tx, email: string): Promise<Allowance> {
  const emailHash = sha256(email);
  const [taken] = await prisma.$queryRaw<{ attempts: number }[]>`
    INSERT INTO sign_in_throttles AS t (email_hash, attempts, retry_at) VALUES (${emailHash}, 1, now())
    ON CONFLICT (email_hash) DO UPDATE SET
      attempts = t.attempts + 1,
      retry_at = CASE WHEN t.attempts + 1 < ${FREE_ATTEMPTS} THEN now() ELSE now() + make_interval(
        secs => least(2 ^ least(t.attempts + 3 - ${FREE_ATTEMPTS}, 10), ${LONGEST_DELAY_SECONDS})) END
    WHERE t.attempts < ${FREE_ATTEMPTS} OR t.retry_at <= now() RETURNING attempts`;
  if (taken) return { seconds: 0, isLastFree: taken.attempts === FREE_ATTEMPTS };
  const throttle = await prisma.signInThrottle.findUnique({ where: { emailHash } });
  const seconds = Math.max(1, Math.ceil(((throttle?.retryAt.getTime() ?? 0) - Date.now()) / 1000));
  return { seconds, isLastFree: false };
}

/** The one event of a throttle. Attempts that it turns away cost the sender nothing, so they write nothing. */
export function throttleBegan(personId: string | null): NewEvent {
  return { action: "person.throttled", resource: { type: "person", id: personId }, result: "refused" };
}

export async function forgetAttempts(tx: Tx, email: string): Promise<void> {
  await tx.signInThrottle.deleteMany({ where: { emailHash: sha256(email) } });
}
