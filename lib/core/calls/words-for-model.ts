import { stringifyExact } from "@/lib/core/json/exact-json";
import type { Call } from "@/lib/core/schema/call";
import type { Refusal } from "@/lib/core/schema/thread";

const CAUSES: Record<Exclude<Refusal["code"], "already_used">, string> = {
  denied: "the call was denied",
  expired: "its time for approval ran out",
  unused: "it was approved, but the approval was not used in time",
  cancelled: "the call was cancelled",
  killed: "a kill switch stopped it",
  revoked: "its approval was revoked",
  resource_denied: "there is no such resource, or it is not this user's",
  stale: "the records that it depends on have changed since it was submitted",
  mismatch: "the approval is for other arguments",
  invalid: "the approval is not valid for this key",
};

function codeOf({ status, decision, cancel_cause, unused }: Call): Refusal["code"] {
  if (decision === "DENY_KILL_SWITCH" || cancel_cause === "killed") return "killed";
  if (cancel_cause === "stale") return "stale";
  if (status === "redeemed") return "already_used";
  if (status === "pending" || status === "approved") return "invalid";
  return unused ? "unused" : status;
}

/** Facts are those of the submitted arguments, so an edit that names another record goes stale too. */
function adviceOnStale({ edited, args }: Call): string {
  return edited
    ? `A reviewer edited the arguments, perhaps to name another record: ${stringifyExact(args)}. Check the current state, and if these are right, call again with them.`
    : "Check the current state, and call again only if the action is still right.";
}

/** A failure's own text is left out: it can quote an outsider, and these words are not traced. */
function whatBecameOf({ outcome }: Call): string {
  if (!outcome)
    return "It is not known whether it took effect. Check the current state before you call again.";
  return outcome.ok
    ? "It ran to its end then, so do not repeat it."
    : "It failed then. Check the current state before you call again.";
}

export function editNote({ edited, args }: Call): string | undefined {
  return edited
    ? `A reviewer edited this call. It ran with these arguments: ${stringifyExact(args)}`
    : undefined;
}

/** Why a call does not run. `code` is that of a refused redemption, where the call itself does not show it. */
export function refusalOf(call: Call, code: Refusal["code"] = codeOf(call)): Refusal {
  const sentences =
    code === "already_used"
      ? ["This call was started before, and never runs twice.", whatBecameOf(call), editNote(call)]
      : [`The tool was not run: ${CAUSES[code]}.`];
  if (call.status === "denied") sentences.push(...call.reasons.map(({ message }) => message));
  if (code === "stale") sentences.push(adviceOnStale(call));
  if (call.comment) sentences.push(`The reviewer's note: ${call.comment}`);
  return { code, message: sentences.filter(Boolean).join(" ") };
}
