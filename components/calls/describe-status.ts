import type { Tone } from "@/components/ui/tone";
import type { Call, CancelCause } from "@/lib/core/schema/call";

interface StatusDescription {
  label: string;
  tone: Tone;
  sentence: string;
}

const CANCEL_SENTENCES: Record<CancelCause, string> = {
  withdrawn: "The agent withdrew this call. It did not run.",
  killed: "The kill switch stopped this call. It did not run.",
  restored: "A backup was restored while it was open. It may have run after that backup was made.",
  stale: "The facts that it was judged on had changed by the time it came to run. It did not run.",
  session_ended: "Its session ended first. It did not run.",
  grant_revoked: "The remembered approval that allowed it was revoked. It did not run.",
};

export function describeStatus({
  status,
  decision,
  cancel_cause,
  outcome,
  waived_by,
  would,
  unused,
}: Call): StatusDescription {
  switch (status) {
    case "pending":
      return { label: "Waiting", tone: "accent", sentence: "This call is waiting for a person." };
    case "approved":
      return decision === "ALLOW"
        ? {
            label: "Allowed",
            tone: "success",
            sentence: `${waived_by || would ? "" : "The policy needed no person. "}It can run once, and has not yet.`,
          }
        : {
            label: "Approved",
            tone: "success",
            sentence: "It can run once with these arguments, and has not yet.",
          };
    case "denied":
      return decision === "REQUIRE_HUMAN_APPROVAL"
        ? { label: "Denied", tone: "danger", sentence: "This call did not run, and cannot." }
        : {
            label: "Refused",
            tone: "danger",
            sentence: "The gate refused it without asking anyone. It did not run.",
          };
    case "expired":
      return unused
        ? {
            label: "Expired unused",
            tone: "warning",
            sentence: `It was ${decision === "ALLOW" ? "allowed" : "approved"}, but the agent did not take it up in time. It did not run.`,
          }
        : { label: "Expired", tone: "neutral", sentence: "Its time ran out. It did not run." };
    case "cancelled":
      return {
        label: cancel_cause === "stale" ? "Cancelled as stale" : "Cancelled",
        tone: "neutral",
        sentence: CANCEL_SENTENCES[cancel_cause ?? "withdrawn"],
      };
    case "redeemed":
      if (!outcome)
        return {
          label: "Redeemed",
          tone: "success",
          sentence: "The tool took it up, and has reported no outcome yet.",
        };
      return outcome.ok
        ? { label: "Ran", tone: "success", sentence: "The tool ran once and reported success." }
        : { label: "Failed", tone: "warning", sentence: "The tool took it up and reported a failure." };
  }
}
