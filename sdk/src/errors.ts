import type { Call, Problem } from "./wire.js";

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

const REFUSALS = {
  denied: "the call was denied",
  expired: "its time for approval ran out",
  cancelled: "the call was cancelled",
  killed: "a kill switch stopped it",
  revoked: "its approval was revoked",
  already_used: "this call was started before, and never runs twice",
  resource_denied: "there is no such resource, or it is not this user's",
  stale: "the records that it depends on have changed since it was submitted",
  mismatch: "the approval is for other arguments",
  invalid: "the approval is not valid for this key",
};

export type RefusalCode = keyof typeof REFUSALS;

export function isRefusalCode(code: string): code is RefusalCode {
  return Object.hasOwn(REFUSALS, code);
}

function refusalOf({ status, decision, cancel_cause }: Call): RefusalCode {
  if (decision === "DENY_KILL_SWITCH" || cancel_cause === "killed") return "killed";
  if (cancel_cause === "stale") return "stale";
  if (status === "redeemed") return "already_used";
  return isRefusalCode(status) ? status : "invalid";
}

/** Facts are those of the submitted arguments, so an edit that names another record goes stale too. */
function adviceOnStale({ edited, args }: Call): string {
  return edited
    ? `A reviewer edited the arguments, perhaps to name another record: ${JSON.stringify(args)}. Check the current state, and if these are right, call again with them.`
    : "Check the current state, and call again only if the action is still right.";
}

/** The gate or a person stopped the call, and the tool did not run. */
export class NotApproved extends CountersignError {
  override readonly name = "NotApproved";
  declare readonly code: RefusalCode;
  /** What to give the model as the tool's result. */
  readonly forModel: string;

  constructor(
    readonly call: Call,
    code: RefusalCode = refusalOf(call),
  ) {
    const sentences = [`The tool was not run: ${REFUSALS[code]}.`];
    if (call.status === "denied") sentences.push(...call.reasons.map(({ message }) => message));
    if (code === "stale") sentences.push(adviceOnStale(call));
    if (call.comment) sentences.push(`The reviewer's note: ${call.comment}`);
    super(code, sentences.join(" "));
    this.forModel = this.message;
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
