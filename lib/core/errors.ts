/** Every code that the API can answer with, and its HTTP status. */
export const ERROR_STATUS = {
  malformed: 400,
  unauthenticated: 401,
  forbidden: 403,
  bad_origin: 403,
  passkey_required: 403,
  passkey_refused: 403,
  // Refused redemptions.
  invalid: 403,
  mismatch: 403,
  expired: 403,
  already_used: 403,
  revoked: 403,
  killed: 403,
  resource_denied: 403,
  stale: 403,
  not_found: 404,
  method_not_allowed: 405,
  stalled: 408,
  conflict: 409,
  not_pending: 409,
  digest_mismatch: 409,
  session_ended: 409,
  stale_version: 412,
  too_large: 413,
  invalid_request: 422,
  idempotency_mismatch: 422,
  rate_limited: 429,
  too_many_pending: 429,
  internal: 500,
  unavailable: 503,
  overloaded: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** Tells apart the cases that share a code: a `session_ended` session was ended by someone, or has expired, and a `too_large` one is full. A `conflict` may ask to `resend` a thread. */
export type ErrorReason = "ended" | "expired" | "full" | "resend";

/** `path` is a JSON Pointer into the request body. */
export interface FieldError {
  path: string;
  message: string;
}

/** A refusal whose message is meant for the caller. Any other error is answered without its text. */
export class AppError extends Error {
  override readonly name = "AppError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly extra: { reason?: ErrorReason; errors?: FieldError[]; retryAfterSeconds?: number } = {},
  ) {
    super(message);
  }
}

/** By name, since Next's bundle and the launcher each hold their own copy of the class. */
export function isAppError(error: unknown): error is AppError {
  return error instanceof Error && error.name === "AppError";
}

export function fieldError(path: string, message: string, code: ErrorCode = "invalid_request"): AppError {
  return new AppError(code, path ? `${path}: ${message}` : message, { errors: [{ path, message }] });
}

/** Missing and someone else's must look alike, so both come from here. */
export function notFound(what: string): AppError {
  return new AppError("not_found", `No such ${what}.`);
}

export function overloaded(what: string): AppError {
  return new AppError("overloaded", `This replica has too many ${what}. Try again.`, {
    retryAfterSeconds: 1,
  });
}

/** Refuses to replace a value that someone else has changed since the caller saw it as `was`. */
export function assertUnchanged<Value>(
  path: string,
  { was, is, wanted }: { was: Value | undefined; is: Value; wanted: Value | undefined },
  describe: (value: Value) => string = (value) => `“${value}”`,
): void {
  if (was === undefined || wanted === undefined || is === was || is === wanted) return;
  const message = `Someone else has just changed this to ${describe(is)}, so nothing was saved. Save again to replace it`;
  throw fieldError(path, message, "stale_version");
}
