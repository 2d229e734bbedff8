import { signInPath } from "@/components/auth/return-path";
import type { FieldError } from "@/lib/core/errors";
import { NUMBERS_HEADER, parseExactAnswer, stringifyExact } from "@/lib/core/json/exact-json";
import type { Problem } from "@/lib/core/schema/common";
import { aboutField, fieldWords } from "./field-words";

/** A dialog stays open while its change is under way, so the wait must end. */
const CHANGE_TIMEOUT_MS = 60_000;

export function describeErrors(errors: FieldError[]): string {
  return errors.map(({ path, message }) => aboutField(fieldWords(path), message)).join(" ");
}

export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    // `detail` names fields by JSON Pointer, which means nothing beside a form.
    super(describeErrors(problem.errors ?? []) || problem.detail);
  }
}

/** For a slip that the browser finds itself, so that it is shown as the server's would be. */
export function refusal(path: string, message: string): ApiError {
  const problem = { title: message, status: 422, code: "invalid_request", detail: message, request_id: "" };
  return new ApiError({ ...problem, errors: [{ path, message }] });
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.problem.status === status;
}

interface ApiRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  body?: unknown;
  /** A body that is JSON text already, and is sent as it is. */
  json?: string;
  headers?: Record<string, string>;
  /** For requests made before sign-in, where a 401 is about a link's token. */
  anonymous?: boolean;
}

/** Calls `/api/v1` as the signed-in person. A refusal throws an `ApiError`; a lapsed session leads to sign-in. */
export async function api<Answer>(path: string, request: ApiRequest = {}): Promise<Answer> {
  const {
    method = "GET",
    body,
    json = body === undefined ? undefined : stringifyExact(body),
    headers,
    anonymous,
  } = request;
  const response = await fetch(`/api/v1${path}`, {
    method,
    headers:
      json === undefined
        ? headers
        : { "Content-Type": "application/json", [NUMBERS_HEADER]: "exact", ...headers },
    body: json,
    signal: method === "GET" ? undefined : AbortSignal.timeout(CHANGE_TIMEOUT_MS),
  }).catch((cause: unknown) => {
    const doubt = method === "GET" ? "" : " Check whether this went through before you try again.";
    throw new Error(`The server could not be reached.${doubt}`, { cause });
  });
  if (response.status === 401 && !anonymous) location.assign(signInPath(location.pathname + location.search));
  if (response.status === 204) return undefined as Answer;
  // A proxy in front of the server answers in HTML.
  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new Error(`The server did not answer (HTTP ${response.status}).`);
  }
  if (!response.ok) throw new ApiError(await response.json());
  return response.headers.has(NUMBERS_HEADER)
    ? (parseExactAnswer(await response.text()) as Answer)
    : response.json();
}
