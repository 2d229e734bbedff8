import type { WebhookEvent } from "@/lib/core/schema/notify";
import type { Step } from "@/lib/server/store/commit";
import type { NewEvent } from "@/lib/server/store/event";

export const PASSKEY_EVENT = "passkey.changed" satisfies WebhookEvent;

/** What Slack and webhooks learn. The passkey's name is free text, and stays here. */
export type Alert =
  | { change: "added" | "confirmed" | "removed"; passkey_id: string; person_id: string; email: string }
  | { change: "loosened"; policy_version: number };

/** Audits the event, and tells people outside the browser in which it happened. Slack is always told. */
export async function raiseAlert(step: Step, event: NewEvent, alert: Alert): Promise<void> {
  step.audit(event);
  step.announce("control");
  const targets = await step.tx.notifyTarget.findMany({
    where: { disabled: false, OR: [{ kind: "slack" }, { events: { has: PASSKEY_EVENT } }] },
  });
  await step.tx.delivery.createMany({
    data: targets.map(({ id }) => ({
      targetId: id,
      event: PASSKEY_EVENT,
      subject: "passkey_id" in alert ? alert.passkey_id : "policy",
      dataJson: JSON.stringify(alert),
      at: step.now,
      dueAt: step.now,
    })),
  });
}
