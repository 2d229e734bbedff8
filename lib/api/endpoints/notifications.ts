import { removeSlack, SLACK_MANIFEST, setSlack, slackState, testSlack } from "@/lib/notify/slack-settings";
import {
  changeWebhook,
  createWebhook,
  deleteWebhook,
  listWebhooks,
  testWebhook,
} from "@/lib/notify/webhooks";
import {
  ChangeWebhook,
  CreatedWebhook,
  CreateWebhook,
  Notifications,
  SetSlack,
  SlackState,
  TestResult,
  Webhook,
} from "@/lib/schema/notify";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const notificationEndpoints: Endpoint[] = [
  endpoint({
    method: "GET",
    path: "/notifications",
    summary: "Slack's settings and the webhooks, with how delivery is going",
    who: ADMINS,
    answer: Notifications,
    handle: async ({ runtime }) => ({
      slack: await slackState(runtime),
      webhooks: await listWebhooks(runtime),
      slack_manifest: SLACK_MANIFEST,
    }),
  }),
  endpoint({
    method: "PUT",
    path: "/notifications/slack",
    summary: "Connect Slack or change its channels. What is left out is kept",
    who: ADMINS,
    body: SetSlack,
    answer: SlackState,
    handle: ({ runtime, actor, body }) => setSlack(runtime, actor, body),
  }),
  endpoint({
    method: "DELETE",
    path: "/notifications/slack",
    summary: "Forget the saved Slack settings. Those of the environment, if any, then apply",
    who: ADMINS,
    answer: SlackState,
    handle: ({ runtime, actor }) => removeSlack(runtime, actor),
  }),
  endpoint({
    method: "POST",
    path: "/notifications/slack/test",
    summary: "Post a test message to every channel in use",
    who: ADMINS,
    answer: TestResult,
    handle: ({ runtime }) => testSlack(runtime),
  }),
  endpoint({
    method: "POST",
    path: "/notifications/webhooks",
    summary: "Create a webhook, whose signing secret is shown this once",
    who: ADMINS,
    body: CreateWebhook,
    status: 201,
    answer: CreatedWebhook,
    handle: ({ runtime, actor, body }) => createWebhook(runtime, actor, body),
  }),
  endpoint({
    method: "PATCH",
    path: "/notifications/webhooks/{id}",
    summary: "Change a webhook's events, or turn it off or on",
    who: ADMINS,
    body: ChangeWebhook,
    answer: Webhook,
    handle: ({ runtime, actor, id, body }) => changeWebhook(runtime, actor, { id, ...body }),
  }),
  endpoint({
    method: "DELETE",
    path: "/notifications/webhooks/{id}",
    summary: "Delete a webhook and what is queued for it",
    who: ADMINS,
    status: 204,
    handle: ({ runtime, actor, id }) => deleteWebhook(runtime, actor, id),
  }),
  endpoint({
    method: "POST",
    path: "/notifications/webhooks/{id}/test",
    summary: "Send a signed `webhook.test` event",
    who: ADMINS,
    answer: TestResult,
    handle: ({ runtime, id }) => testWebhook(runtime, id),
  }),
];
