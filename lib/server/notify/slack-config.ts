import type { Requirement } from "@/lib/core/schema/call";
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

/** The channel of the first of these groups that has one. An incoming webhook has its own, and no name for it. */
export function channelFor(config: SlackConfig, requirements: Pick<Requirement, "group">[]): string {
  if (config.secret.mode === "webhook") return "";
  const channels = Object.entries(config.groupChannels);
  for (const { group } of requirements) {
    const match = channels.find(([name]) => name.toLowerCase() === group?.toLowerCase());
    if (match) return match[1];
  }
  return config.defaultChannel ?? "";
}
