import type { CompiledPolicy } from "./compiled-policy";

/** What a verdict depended on, besides the call and its parts, which never change. */
export interface Basis {
  /** The policy's version. */
  policy: number;
  /** A digest of the principal. */
  principal: string;
  /** Set if a rule read the clock. */
  readClock?: boolean;
  /** In milliseconds, when the first of the allowlist entries that it used expires. */
  listedUntil?: number;
  /** By a limit's counter, the total of the calls ahead of this one. Later calls never change its place. */
  counts?: Record<string, string>;
}

export interface Circumstances {
  policy: CompiledPolicy;
  principalDigest: string;
  now: Date;
}

/** Whether what was worked out a moment ago, outside the locks, may be committed. */
export function isCurrent(basis: Basis, { policy, principalDigest, now }: Circumstances): boolean {
  return (
    basis.policy === policy.version &&
    basis.principal === principalDigest &&
    now.getTime() < (basis.listedUntil ?? Number.POSITIVE_INFINITY)
  );
}

/** Whether a stored verdict stands without asking the gate again. One without a basis never does. */
export function stillHolds(basis: Basis | null, circumstances: Circumstances): boolean {
  return basis !== null && !basis.readClock && isCurrent(basis, circumstances);
}
