export const SEND_TIMEOUT_MS = 15_000;
const LONGEST_PAUSE_MS = 3_600_000;

/** `error` is shown to admins, so it holds codes and never a URL, a token or a receiver's own text. */
export interface Failure {
  error: string;
  retry: boolean;
  /** How long the receiver asked to be left alone. */
  pauseMs?: number;
  /** The receiver said that it is gone for good. */
  gone?: boolean;
  /** It would be the same for any channel or person. */
  isGeneral?: boolean;
}

/** `Retry-After` is a number of seconds or a date. */
export function pauseFor(retryAfter: string | undefined, now = Date.now()): number | undefined {
  if (!retryAfter) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now;
  return ms > 0 ? Math.min(ms, LONGEST_PAUSE_MS) : undefined;
}

function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if (error.name === "TimeoutError") return `no answer in ${SEND_TIMEOUT_MS / 1000} s`;
  return codeOf(error.cause) ?? ("code" in error && typeof error.code === "string" ? error.code : undefined);
}

export function unreachable(who: string, error: unknown): Failure {
  return { error: `${who} could not be reached (${codeOf(error) ?? "connection failed"}).`, retry: true };
}

/** Slack's error codes are single words. Anything else in their place is not repeated. */
export function slackCode(text: string): string | undefined {
  return /^[a-z_]{1,64}$/.test(text) ? text : undefined;
}
