import type { History } from "../history";
import { failedRecoveries, lostWakeUps, slowRefusals, wrongAnswers } from "./availability";
import { duplicatedCalls, lostCalls, lostEvents } from "./durability";
import { redeemedTwice, redeemedUnapproved, redeemedWithOtherArgs } from "./redemptions";
import { partialRevocations } from "./revocations";
import { exceededLimits, passedDeadline, passedLostRole } from "./rules";
import { passedKill, passedTighterPolicy } from "./stops";

export const RULES = {
  "lost call": lostCalls,
  "lost audit event": lostEvents,
  "call stored twice": duplicatedCalls,
  "redeemed twice": redeemedTwice,
  "redeemed without approval": redeemedUnapproved,
  "redeemed with other arguments": redeemedWithOtherArgs,
  "passed a kill switch": passedKill,
  "passed a tighter policy": passedTighterPolicy,
  "passed a lost role": passedLostRole,
  "passed a deadline": passedDeadline,
  "exceeded a limit": exceededLimits,
  "revoked in part": partialRevocations,
  "wrong answer": wrongAnswers,
  "slow refusal": slowRefusals,
  "no recovery": failedRecoveries,
  "lost wake-up": lostWakeUps,
} satisfies Record<string, (history: History) => Iterable<string>>;

export interface Violation {
  rule: string;
  detail: string;
}

/** Pure: holds what the clients saw, and what is stored, against the promises. */
export function check(history: History): Violation[] {
  return Object.entries(RULES).flatMap(([rule, find]) =>
    [...find(history)].map((detail) => ({ rule, detail })),
  );
}
