import { type Alert, PASSKEY_EVENT } from "@/lib/server/passkeys/alerts";
import type { Sender } from "./outbox";
import { type SlackMessage, slackClient } from "./slack-client";
import { defaultChannel, slackConfig } from "./slack-config";
import { linkedMessage } from "./slack-messages";

function alertMessage(alert: Alert, origin: string): SlackMessage {
  if (alert.change === "loosened") {
    const headline = `Version ${alert.policy_version} of the policy may let calls run without the passkey that they needed.`;
    return linkedMessage(headline, `${origin}/policy/versions`, "See what changed");
  }
  const advice = alert.change === "added" ? " If that was not their own doing, remove it." : "";
  const headline = `A passkey of ${alert.email} was ${alert.change}.${advice}`;
  return linkedMessage(headline, `${origin}/people`, "See everyone's passkeys");
}

/** An alert takes a round of its own, ahead of the calls, and goes to the default channel. */
export function withPasskeyAlerts(slack: Sender): Sender {
  return {
    ...slack,
    async send(runtime, target, due, signal) {
      const delivery = due.find(({ event }) => event === PASSKEY_EVENT);
      const config = delivery && (await slackConfig(runtime, target));
      if (!delivery || !config) return slack.send(runtime, target, due, signal);
      const client = await slackClient(runtime, config.secret, signal);
      const message = alertMessage(JSON.parse(delivery.dataJson), runtime.settings.url);
      const { failure } = await client.post({ channel: defaultChannel(config) }, message);
      return { results: [{ deliveries: [delivery], failure }] };
    },
  };
}
