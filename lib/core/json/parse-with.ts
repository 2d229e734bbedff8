import type { z } from "zod";
import { AppError, type FieldError } from "@/lib/core/errors";
import { plainMessage } from "./plain-message";
import { childPath } from "./pointer";

const MOST_ERRORS = 20;

export function pointerTo(path: readonly PropertyKey[]): string {
  return path.reduce<string>((pointer, key) => childPath(pointer, String(key)), "");
}

export function invalidRequest(all: FieldError[]): AppError {
  const errors = all.slice(0, MOST_ERRORS);
  const detail = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join("; ");
  return new AppError("invalid_request", detail, { errors });
}

function fieldErrors(issue: z.core.$ZodIssue): FieldError[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({ path: pointerTo([...issue.path, key]), message: "Unknown field" }));
  }
  const isMissing = issue.input === undefined && issue.path.length > 0 && issue.code !== "too_small";
  return [{ path: pointerTo(issue.path), message: isMissing ? "Required" : issue.message }];
}

/** Refuses a value that does not fit with a 422 that names each field. */
export function parseWith<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const quick = schema.safeParse(value);
  if (quick.success) return quick.data;
  const issues = schema.safeParse(value, { reportInput: true, error: plainMessage }).error?.issues ?? [];
  throw invalidRequest(issues.slice(0, MOST_ERRORS).flatMap(fieldErrors));
}
