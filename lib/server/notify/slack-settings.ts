import { setTimeout as sleep } from "node:timers/promises";
import { AppError, fieldError } from "@/lib/core/errors";
import type { SetSlack, SlackState, TestResult } from "@/lib/core/schema/notify";
import { MAX_GROUP_CHANNELS } from "@/lib/core/schema/notify";
import type { AdminActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { catchUp } from "./catch-up";
import type { Failure } from "./failure";
import { assertNotLinkLocal } from "./link-local";
import { removeTarget, retryNow } from "./outbox";
import { seal } from "./seal";
import { slackSender } from "./send-slack";
import { slackClient } from "./slack-client";
import {
  defaultChannel,
  ownChannel,
  SLACK_TARGET,
  type SlackChannels,
  type SlackSecret,
  slackConfig,
  storedChannels,
} from "./slack-config";
import { testMessage } from "./slack-messages";
import { deliveryState, NO_ERRORS, recordTest } from "./target-state";

const where = { id: SLACK_TARGET.id };
const resource = { type: "slack", id: null };

/** The app writes, and finds people by their email addresses. Slack never calls the console, which may be out of its reach. */
export const SLACK_MANIFEST = JSON.stringify(
  {
    display_information: { name: "Countersign", description: "Tells reviewers when an agent's call waits." },
    features: {
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: true },
      bot_user: { display_name: "Countersign" },
    },
    oauth_config: {
      scopes: { bot: ["chat:write", "chat:write.public", "im:write", "users:read", "users:read.email"] },
    },
  },
  null,
  2,
);

export async function slackState(runtime: Runtime, tx: Tx = runtime.db.prisma): Promise<SlackState> {
  const target = await tx.notifyTarget.findUnique({ where });
  const config = await slackConfig(runtime, target);
  return {
    source: config?.source ?? null,
    mode: config?.secret.mode ?? null,
    default_channel: config?.defaultChannel ?? null,
    group_channels: config?.groupChannels ?? {},
    ...(await deliveryState(tx, target)),
  };
}

/** The trigger queues only for rows, so a token in the environment needs one too. */
export async function followEnvironment({ db, settings }: Runtime): Promise<void> {
  if (settings.slack) await db.prisma.notifyTarget.createMany({ data: SLACK_TARGET, skipDuplicates: true });
  await db.prisma.notifyTarget.updateMany({
    where: { ...where, sealedSecret: null },
    data: { disabled: !settings.slack },
  });
  // The token may be a new one.
  if (settings.slack) await catchUp(db.prisma, where.id);
}

function givenSecret({ token, webhook_url: url }: SetSlack): SlackSecret | undefined {
  if (token) return { mode: "bot", token };
  if (!url) return undefined;
  assertNotLinkLocal("/webhook_url", url);
  return { mode: "webhook", url };
}

function changedChannels(
  channels: Record<string, string>,
  changes: SetSlack["change_group_channels"] = {},
): Record<string, string> {
  const byGroup = new Map(
    [...Object.entries(channels), ...Object.entries(changes)].map((pair) => [pair[0].toLowerCase(), pair]),
  );
  const kept = [...byGroup.values()].flatMap(([group, channel]) =>
    channel ? [[group, channel] as const] : [],
  );
  if (kept.length > MAX_GROUP_CHANNELS)
    throw fieldError("/change_group_channels", `At most ${MAX_GROUP_CHANNELS} groups`);
  return Object.fromEntries(kept);
}

export async function setSlack(runtime: Runtime, actor: AdminActor, input: SetSlack): Promise<SlackState> {
  const secret = givenSecret(input);
  const sealedSecret = secret && (await seal(runtime, JSON.stringify(secret)));
  return commit(runtime, { actor, changesControl: true }, async ({ tx, audit }) => {
    const before = storedChannels(await tx.notifyTarget.findUnique({ where }));
    const channels: SlackChannels = {
      defaultChannel: input.default_channel === undefined ? before.defaultChannel : input.default_channel,
      groupChannels: changedChannels(
        input.group_channels ?? before.groupChannels,
        input.change_group_channels,
      ),
    };
    const update = { sealedSecret, channelsJson: JSON.stringify(channels), disabled: false, ...NO_ERRORS };
    await tx.notifyTarget.upsert({ where, create: { ...SLACK_TARGET, ...update }, update });
    const state = await slackState(runtime, tx);
    const { mode, default_channel, group_channels } = state;
    if (!mode) throw fieldError("/token", "Give a bot token or an incoming webhook's URL");
    if (mode === "bot" && !default_channel) throw fieldError("/default_channel", "Required with a bot token");
    await retryNow(tx, where.id);
    await catchUp(tx, where.id);
    const details = { mode, default_channel, group_channels, secret_changed: Boolean(secret) };
    audit({ action: "slack.changed", resource, details });
    return state;
  });
}

/** Forgets what was saved in the console. The environment's settings, if any, then apply. */
export function removeSlack(runtime: Runtime, actor: AdminActor): Promise<SlackState> {
  return commit(runtime, { actor, changesControl: true }, async ({ tx, audit }) => {
    const { count } = await tx.notifyTarget.updateMany({
      where: { ...where, channelsJson: { not: null } },
      data: { sealedSecret: null, channelsJson: null, ...NO_ERRORS },
    });
    if (count > 0) audit({ action: "slack.removed", resource });
    await (runtime.settings.slack ? catchUp : removeTarget)(tx, where.id);
    return slackState(runtime, tx);
  });
}

const LONGEST_TEST_PAUSE_MS = 5_000;

/** Posts to every channel in use, so that a missing invitation shows now and not when a call waits. */
export async function testSlack(runtime: Runtime): Promise<TestResult> {
  const config = await slackConfig(runtime, await runtime.db.prisma.notifyTarget.findUnique({ where }));
  if (!config) throw new AppError("conflict", "Slack is not connected yet.");
  const client = await slackClient(runtime, config.secret);
  const own = Object.keys(config.groupChannels).flatMap((group) => ownChannel(config, group) ?? []);
  const channels = new Set([defaultChannel(config), ...own]);
  const message = testMessage(runtime.settings.url);
  // A test often follows a save, whose catching up has just used the channel's one post a second.
  async function failureIn(channel: string): Promise<Failure | undefined> {
    const { failure } = await client.post({ channel }, message);
    if (!failure?.pauseMs || failure.pauseMs > LONGEST_TEST_PAUSE_MS) return failure;
    await sleep(failure.pauseMs);
    return (await client.post({ channel }, message)).failure;
  }
  const failures = await Promise.all([...channels].map(failureIn));
  const result = await recordTest(runtime, where.id, failures.find(Boolean));
  if (result.ok) await catchUp(runtime.db.prisma, where.id, slackSender.paceMs);
  runtime.notices.deliver("calls");
  return result;
}
