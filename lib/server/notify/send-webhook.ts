import { Webhook as Signer } from "standardwebhooks";
import type { JsonObject } from "@/lib/core/schema/common";
import { reviewUrl } from "@/lib/server/calls/present";
import type { Delivery, NotifyTarget } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { sendableData } from "./delivery-log";
import { type Failure, unreachable } from "./failure";
import type { Sender } from "./outbox";
import { postJson } from "./post-json";
import { unseal } from "./seal";

interface Message {
  /** The same on every retry. */
  id: string;
  type: string;
  at: Date;
  data: JsonObject;
}

export async function sendWebhook(
  runtime: Runtime,
  target: NotifyTarget,
  { id, type, at, data }: Message,
  signal?: AbortSignal,
): Promise<Failure | undefined> {
  const body = JSON.stringify({ type, timestamp: at.toISOString(), data });
  const now = new Date();
  const signer = new Signer(await unseal(runtime, target.sealedSecret ?? ""));
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": signer.sign(id, now, body),
  };
  try {
    const { ok, status, pauseMs } = await postJson(target.url ?? "", { body, headers, signal });
    if (ok) return undefined;
    if (status === 410) return { error: "The receiver answered 410 Gone.", retry: false, gone: true };
    const redirect = status >= 300 && status < 400 ? ", and redirects are not followed" : "";
    return { error: `The receiver answered HTTP ${status}${redirect}.`, retry: true, pauseMs };
  } catch (error) {
    return unreachable("The receiver", error);
  }
}

function messageOf(runtime: Runtime, delivery: Delivery): Message {
  const { id, targetId, event, subject, at } = delivery;
  const { details, ...data } = JSON.parse(sendableData(delivery));
  if (event === "call.escalated") data.group = details.group;
  if (event.startsWith("call.")) data.review_url = reviewUrl(runtime, subject);
  return { id: `msg_${targetId.replaceAll("-", "")}_${id}`, type: event, at, data };
}

export const webhookSender: Sender = {
  batchSize: 16,
  paceMs: 0,
  longestBackoffMs: 600_000,
  async send(runtime, target, due, signal) {
    const results = due.map(async (delivery) => ({
      deliveries: [delivery],
      failure: await sendWebhook(runtime, target, messageOf(runtime, delivery), signal),
    }));
    return { results: await Promise.all(results) };
  },
};
