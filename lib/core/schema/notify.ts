import { z } from "zod";
import { Name, Timestamp } from "./common";

export const MAX_WEBHOOKS = 20;
export const MAX_GROUP_CHANNELS = 100;

export const WebhookEvent = z.enum([
  "call.held",
  "call.escalated",
  "call.decided",
  "call.redeemed",
  "kill_switch.engaged",
  "kill_switch.released",
  "passkey.changed",
]);
export type WebhookEvent = z.infer<typeof WebhookEvent>;

const WebhookEvents = z
  .array(WebhookEvent)
  .min(1, "Choose at least one event")
  .transform((chosen) => WebhookEvent.options.filter((event) => chosen.includes(event)));

export const TargetUrl = z
  .string()
  .trim()
  .max(2048)
  .pipe(z.url({ protocol: /^https?$/, error: "Must start with https:// or http://" }))
  .transform((text) => new URL(text))
  .refine((url) => !url.username && !url.password, "Must not hold a user name or password")
  .transform((url) => url.origin + url.pathname + url.search);

const CHANNEL_LINK = /^https:\/\/[\w.-]+\.slack\.com\/(?:archives|client\/\w+)\/(\w+).*$/;

/** A name, an id, or the link that Slack's "Copy link" gives. */
export const SlackChannel = z
  .string()
  .trim()
  .transform((text) => (text.startsWith("#") ? text.toLowerCase() : text.replace(CHANNEL_LINK, "$1")))
  .refine(
    (text) => /^#?[\p{L}\p{M}\p{N}_.-]{1,80}$/u.test(text),
    "Must be one channel's name or id, as in #approvals or C0123456789",
  );

/** What is left out is kept. */
export const SetSlack = z
  .strictObject({
    token: z
      .string()
      .trim()
      .regex(
        /^xox[a-z][.-][\w.-]{1,500}$/,
        "Must be the app's Bot User OAuth Token, which starts with xoxb-",
      ),
    webhook_url: TargetUrl,
    default_channel: SlackChannel.nullable(),
    group_channels: z
      .record(Name, SlackChannel)
      .refine((map) => Object.keys(map).length <= MAX_GROUP_CHANNELS, `At most ${MAX_GROUP_CHANNELS} groups`)
      .refine(
        (map) => new Set(Object.keys(map).map((name) => name.toLowerCase())).size === Object.keys(map).length,
        "Names a group twice",
      ),
    change_group_channels: z
      .record(Name, SlackChannel.nullable())
      .describe("Unlike `group_channels`, leaves the other groups alone. Null removes a group's channel"),
  })
  .partial()
  .refine(({ token, webhook_url }) => !(token && webhook_url), {
    path: ["webhook_url"],
    message: "Give a bot token or an incoming webhook, not both",
  });
export type SetSlack = z.infer<typeof SetSlack>;

export const DeliveryState = z.object({
  last_error: z.string().nullable(),
  last_delivered_at: Timestamp.nullable(),
  queued: z.number().int(),
});
export type DeliveryState = z.infer<typeof DeliveryState>;

export const SlackState = z.object({
  /** Where the token or the incoming webhook comes from; null if Slack is not connected. */
  source: z.enum(["environment", "console"]).nullable(),
  mode: z.enum(["bot", "webhook"]).nullable(),
  default_channel: z.string().nullable(),
  group_channels: z.record(z.string(), z.string()),
  ...DeliveryState.shape,
});
export type SlackState = z.infer<typeof SlackState>;

export const Webhook = z.object({
  id: z.string(),
  url: z.string(),
  events: z.array(WebhookEvent),
  disabled: z.boolean(),
  ...DeliveryState.shape,
});
export type Webhook = z.infer<typeof Webhook>;

export const CreateWebhook = z.strictObject({ url: TargetUrl, events: WebhookEvents });
export type CreateWebhook = z.infer<typeof CreateWebhook>;

export const CreatedWebhook = Webhook.extend({ secret: z.string() });
export type CreatedWebhook = z.infer<typeof CreatedWebhook>;

export const ChangeWebhook = z.strictObject({ events: WebhookEvents, disabled: z.boolean() }).partial();
export type ChangeWebhook = z.infer<typeof ChangeWebhook>;

export const Notifications = z.object({
  slack: SlackState,
  webhooks: z.array(Webhook),
  /** JSON text to paste into Slack's "Create an app from a manifest". */
  slack_manifest: z.string(),
});
export type Notifications = z.infer<typeof Notifications>;

/** `skipped` was no longer needed when its next turn came. */
export const DeliveryStatus = z.enum(["delivered", "retrying", "failed", "skipped"]);
export type DeliveryStatus = z.infer<typeof DeliveryStatus>;

export const LoggedDelivery = z.object({
  id: z.string(),
  /** Null for Slack. */
  webhook_id: z.string().nullable(),
  event: z.string(),
  call_id: z.string().nullable(),
  /** A Slack channel, or "Direct message". */
  sent_to: z.string().nullable(),
  status: DeliveryStatus,
  error: z.string().nullable(),
  attempts: z.number().int(),
  tried_at: Timestamp,
  can_retry: z.boolean(),
});
export type LoggedDelivery = z.infer<typeof LoggedDelivery>;

export const DeliveriesQuery = z.object({
  status: DeliveryStatus.optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});
export type DeliveriesQuery = z.infer<typeof DeliveriesQuery>;

export const Deliveries = z.object({ data: z.array(LoggedDelivery) });
export type Deliveries = z.infer<typeof Deliveries>;

export const RetryDelivery = z.strictObject({
  id: z.string().regex(/^\d{1,18}$/, "Must be the id of a logged delivery"),
});

export const TestResult = z.object({ ok: z.boolean(), error: z.string().nullable() });
export type TestResult = z.infer<typeof TestResult>;
