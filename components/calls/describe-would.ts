import type { Tone } from "@/components/ui/tone";
import type { Would } from "@/lib/core/schema/call";

/** The choices of a filter for observed calls. */
export const WOULD_LABELS: Record<Would, string> = {
  any: "Observed",
  allow: "Would have allowed",
  ask: "Would have asked",
  deny: "Would have denied",
};

/** Nothing is green: an observed call ran whatever the gate thought of it. */
export function describeWould(decision: string): { label: string; tone: Tone } {
  if (decision === "ALLOW") return { label: WOULD_LABELS.allow, tone: "neutral" };
  return decision === "REQUIRE_HUMAN_APPROVAL"
    ? { label: WOULD_LABELS.ask, tone: "warning" }
    : { label: WOULD_LABELS.deny, tone: "danger" };
}
