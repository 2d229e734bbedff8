const MIB = 1024 * 1024;

/** Stated in docs/api.md and in each refusal. */
export const LIMITS = {
  requestBytes: 8 * MIB,
  /** Also the most that a caller without a credential may send. */
  smallBodyBytes: 64 * 1024,
  /** Between two pieces of a request's body. */
  silentSeconds: 10,
  argsBytes: MIB,
  /** Each is traced and shown to the reviewer by itself. */
  argsValues: 20_000,
  factsBytes: 64 * 1024,
  nesting: 64,
  /** The host and the agent each have this quota, so that neither can displace the other's parts. */
  sessionParts: 5000,
  sessionBytes: 32 * MIB,
  /** The same two quotas, for a root session and all its descendants together. */
  familyParts: 20_000,
  familyBytes: 64 * MIB,
  familySessions: 1000,
  pendingCalls: 100,
  waitSeconds: 60,
  /** How far ahead an agent's `observe_until` may lie when it is saved. */
  observingDays: 30,
  /** More than the largest arguments can hold. */
  requestContainers: 600_000,
  requestValues: 100_000,
  /** A policy may list many destinations. */
  adminRequestValues: 500_000,
  // For each replica.
  requestsInFlight: 1024,
  waitingRequests: 20_000,
  bodyBytesInFlight: 32 * MIB,
  // For each key with its session tokens, or person, on a replica. What is left holds the largest request.
  keyRequests: 768,
  keyWaitingRequests: 15_000,
  keyBodyBytes: 24 * MIB,
  // For each session token on a replica, so that one agent cannot crowd out the others.
  tokenRequests: 256,
  tokenBodyBytes: 16 * MIB,
} as const;

/** How much of an intent or a source a list shows. */
export const EXCERPT_LENGTH = 240;

export function mebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}

/** An approval that comes this soon after the call was submitted is a sign of rubber-stamping. */
export const QUICK_APPROVAL_SECONDS = 5;

/** How often an open review page says that its reader is still there. */
export const VIEW_RENEWAL_SECONDS = 15;
