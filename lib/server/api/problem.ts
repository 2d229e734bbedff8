import { STATUS_CODES } from "node:http";
import { AppError, ERROR_STATUS, isAppError } from "@/lib/core/errors";
import type { Problem } from "@/lib/core/schema/common";
import { isUnavailable, whyNotStored } from "@/lib/server/db/is-unavailable";
import { log } from "@/lib/server/log";
import type { ApiReply } from "./http";
import type { Trail } from "./log-request";

function toAppError(error: unknown, requestId: string): AppError {
  if (isAppError(error)) return error;
  if (isUnavailable(error)) {
    const cause = whyNotStored(error);
    log.warn(
      { error, cause, request_id: requestId },
      `the database ${cause ? "refused a write" : "did not answer"}`,
    );
    return new AppError("unavailable", cause ?? "The database did not answer. Try again.", {
      retryAfterSeconds: 1,
    });
  }
  log.error({ error, request_id: requestId }, "a request failed");
  return new AppError("internal", "The server failed. Its log has the details, under this request's id.");
}

/** RFC 9457 problem details. */
export function problemReply(thrown: unknown, trail: Trail): ApiReply {
  const { code, message, extra } = toAppError(thrown, trail.id);
  trail.code = code;
  const status = ERROR_STATUS[code];
  const title = STATUS_CODES[status] ?? "Error";
  const problem: Problem = {
    title,
    status,
    code,
    reason: extra.reason,
    detail: message,
    request_id: trail.id,
    errors: extra.errors,
  };
  const headers: Record<string, string> = { "content-type": "application/problem+json" };
  if (status === 401) headers["www-authenticate"] = "Bearer";
  if (extra.retryAfterSeconds) headers["retry-after"] = String(extra.retryAfterSeconds);
  return { status, headers, body: JSON.stringify(problem) };
}
