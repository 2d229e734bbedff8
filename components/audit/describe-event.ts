import { describeWould } from "@/components/calls/describe-would";
import type { Tone } from "@/components/ui/tone";
import type { AuditEvent } from "@/lib/core/schema/audit";

/** The filter's choices. An action that is missing here is still shown, and can be put in the address. */
export const ACTIONS: Record<string, string[]> = {
  call: [
    "submitted",
    "voted",
    "approved",
    "denied",
    "edited",
    "taken",
    "released",
    "escalated",
    "passed",
    "escalated",
    "taken_back",
    "expired",
    "cancelled",
    "completed",
  ],
  confirmation: ["redeemed", "refused"],
  grant: ["created", "used", "revoked"],
  session: ["opened", "resumed", "ended", "erased"],
  turn: ["opened"],
  provenance: ["added"],
  policy: ["saved"],
  kill_switch: ["engaged", "released"],
  key: ["created", "rotated", "suspended", "kept", "revoked"],
  passkey: ["added", "confirmed", "removed", "refused", "loosened"],
  signing_key: ["created", "retired"],
  slack: ["changed", "removed"],
  webhook: ["created", "changed", "deleted", "disabled"],
  notification: ["abandoned", "retried"],
  retention: ["changed"],
  secret: ["replaced"],
  store: ["restored", "moved"],
  person: [
    "signed_in",
    "signed_out",
    "throttled",
    "created",
    "joined",
    "changed",
    "disabled",
    "enabled",
    "password_changed",
    "recovered",
  ],
};

/** The refusals of a confirmation that count as bypass attempts. */
export const BYPASS_RESULTS = "invalid,already_used,mismatch";

export function inWords(code: string): string {
  const words = code.replace(/[._]/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** For the actions whose names do not explain them. */
const PLAIN: Record<string, string> = {
  "call.taken": "Call taken by a reviewer",
  "call.released": "Call put back in the queue",
  "call.passed": "Call passed on",
  "call.taken_back": "Approval taken back",
  "passkey.loosened": "Passkey requirement loosened",
};

export function actionInWords(action: string): string {
  return PLAIN[action] ?? inWords(action);
}

export function describeAction(
  { action, result, details }: AuditEvent,
  names: Map<string | null, string>,
): string {
  const words = actionInWords(action);
  if (details.would) return `${words} (observed)`;
  if (action === "call.passed") return `${words} to ${names.get(String(details.to)) ?? "another reviewer"}`;
  if (action === "call.escalated" && details.group) return `${words} to ${details.group}`;
  if (action.startsWith("call.") && details.passkey) return `${words} with a passkey`;
  return action === "person.signed_in" && result !== "ok" ? "Sign-in attempt" : words;
}

export function describeResult({ action, result, details }: AuditEvent): { label: string; tone: Tone } {
  if (action === "call.submitted" && typeof details.would === "string") return describeWould(details.would);
  if (result === "REQUIRE_HUMAN_APPROVAL") return { label: "Held", tone: "warning" };
  const label = result === "ok" ? "OK" : inWords(result);
  if (/^(ALLOW|approved)$/.test(result)) return { label, tone: "success" };
  const isRefusal = action.endsWith(".refused") || /^(DENY|denied|refused|failed|killed)/.test(result);
  return { label, tone: isRefusal ? "danger" : "neutral" };
}
