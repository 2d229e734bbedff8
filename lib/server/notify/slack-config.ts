import { isSameGroup } from "@/lib/core/gate/requirements";
import type { WebhookEvent } from "@/lib/core/schema/notify";
import type { NotifyTarget } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { unseal } from "./seal";

/** There is one Slack, so its row has a fixed id. */
export const SLACK_TARGET = {
  id: "00000000-0000-4000-8000-000000000001",
  kind: "slack",
  events: ["call.held", "call.decided"] satisfies WebhookEvent[],
};

export type SlackSecret = { mode: "bot"; token: string } | { mode: "webhook"; url: string };

export interface SlackChannels {
  defaultChannel: string | null;
  groupChannels: Record<string, string>;
}

export interface SlackConfig extends SlackChannels {
  source: "environment" | "console";
  secret: SlackSecret;
}

export function storedChannels(target: NotifyTarget | null): SlackChannels {
  return target?.channelsJson ? JSON.parse(target.channelsJson) : { defaultChannel: null, groupChannels: {} };
}

/** What was saved in the console goes before the environment. */
export async function slackConfig(
  runtime: Runtime,
  target: NotifyTarget | null,
): Promise<SlackConfig | undefined> {
  const environment = runtime.settings.slack;
  const stored = storedChannels(target);
  const channels = { ...stored, defaultChannel: stored.defaultChannel ?? environment?.channel ?? null };
  if (target?.sealedSecret) {
    return { source: "console", secret: JSON.parse(await unseal(runtime, target.sealedSecret)), ...channels };
  }
  return (
    environment && { source: "environment", secret: { mode: "bot", token: environment.token }, ...channels }
  );
}

/** An incoming webhook has one channel, and no name for it. */
export function defaultChannel(config: SlackConfig): string {
  return config.secret.mode === "webhook" ? "" : (config.defaultChannel ?? "");
}

export function ownChannel(config: SlackConfig, group: string): string | undefined {
  if (config.secret.mode === "webhook") return undefined;
  return Object.entries(config.groupChannels).find(([name]) => isSameGroup(name, group))?.[1];
}
