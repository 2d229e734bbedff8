import type { Call, Problem, Refusal } from "./wire.js";

export class CountersignError extends Error {
  override readonly name: string = "CountersignError";

  constructor(
    readonly code: string,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}

export type RefusalCode = Refusal["code"];

/** The gate or a person stopped the call, and the tool did not run now. */
export class NotApproved extends CountersignError {
  override readonly name = "NotApproved";
  declare readonly code: RefusalCode;
  /** What to give the model as the tool's result. */
  readonly forModel: string;

  constructor(
    readonly call: Call,
    { code, message }: Refusal,
  ) {
    super(code, message);
    this.forModel = message;
  }
}

/** `waitMs` has passed. The call still waits, and the same `key` or `resume` finds it again. */
export class StillPending extends CountersignError {
  override readonly name = "StillPending";

  constructor(readonly call: Call) {
    super("still_pending", `The call still waits for a person at ${call.review_url}`);
  }
}

/** No usable answer came, and the tool did not run. */
export class Unreachable extends CountersignError {
  override readonly name = "Unreachable";

  constructor(url: string, reason: string, options?: { cause?: unknown }) {
    super("unreachable", `Countersign at ${url} is unreachable: ${reason}`, options);
  }
}

/** The server refused the request itself. `code` is the problem's. */
export class RequestRefused extends CountersignError {
  override readonly name = "RequestRefused";

  constructor(readonly problem: Problem) {
    super(problem.code, problem.detail);
  }
}

/** Whether the server could not be asked at all, through no fault of the call, so that a later try may succeed. */
export function isOutage(error: unknown): error is CountersignError {
  if (error instanceof RequestRefused) return [401, 408, 429].includes(error.problem.status);
  return error instanceof CountersignError && ["unreachable", "bad_setting"].includes(error.code);
}
