import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebhookEvent } from "@/lib/core/schema/notify";
import { Client, ok } from "./support/client";
import { freshStorage } from "./support/database";
import { PROCESS_ADMIN, signInWithPassword, spawnServer } from "./support/process";
import { startSlackMock } from "./support/slack-mock";
import { createWorld, MAIL } from "./support/world";

const MARK = "zebra-marker";
const SLACK_TOKEN = "xoxb-for-the-mock-only";

test("no content, agent's string or credential reaches audit, logs, metrics, webhooks or Slack", async () => {
  const [storage, slack] = [await freshStorage(), await startSlackMock(SLACK_TOKEN)];
  const delivered: string[] = [];
  const receiver = createServer(async (request, response) => {
    delivered.push(JSON.stringify(request.headers) + (await text(request)));
    response.end();
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  const slackSettings = {
    SLACK_API_URL: slack.apiUrl,
    SLACK_BOT_TOKEN: SLACK_TOKEN,
    SLACK_CHANNEL: "#approvals",
  };
  const server = await spawnServer(storage, { COUNTERSIGN_LOG_LEVEL: "debug", ...slackSettings });
  onTestFinished(async () => {
    await server.stop();
    receiver.close().closeAllConnections();
    await Promise.all([slack.stop(), storage.dispose()]);
  });
  await server.ready();
  const cookie = await signInWithPassword(server.url);
  const world = await createWorld(Client.cookie(server.url, cookie));
  const { admin } = world;
  const url = `http://127.0.0.1:${receiver.address().port}/`;
  const hook = await ok(admin.post("/notifications/webhooks", { url, events: WebhookEvent.options }));

  const session = await world.openSession({ intent: MARK, provenance: [{ id: "handbook", content: MARK }] });
  const labels = { source: MARK, type: MARK, uri: MARK, owner: MARK, media_type: MARK, derived_from: [MARK] };
  const extras = {
    rationale: MARK,
    definition: { digest: MARK },
    provenance: [{ id: MARK, content: MARK, ...labels }],
  };
  const args = { ...MAIL, to: [`${MARK}@example.com`], [MARK]: MARK };
  const held = await session.submit("send_email", args, extras);
  await vi.waitFor(() => expect(slack.about(held)).toHaveLength(1), 10_000);
  await ok(world.decide(held, "approve", { comment: MARK, remember: { free: [`/${MARK}`] } }));
  const approved = await world.read(held);
  await world.redeem(approved, { tool: MARK });
  await world.redeem(approved, { confirmation_id: MARK });
  await ok(world.redeem(approved, {}, world.executor, { "idempotency-key": MARK }));
  await ok(world.executor.post(`/calls/${held.id}/outcome`, { ok: false, summary: MARK }));
  await session.submit(MARK, args);
  await session.submit("send_email", { to: [`${MARK}@other.test`] });
  const child = await world.openSession({ parent_id: session.id, intent: MARK });
  for (const body of [`{"${MARK}`, { [MARK]: 1 }])
    await session.agent.post(`${session.path}/calls`, body, { "x-request-id": MARK });
  for (const path of [`/${MARK}`, `/calls/${MARK}`, `/calls/${held.id}?wait=${MARK}`])
    await session.agent.get(path);
  await Client.bearer(server.url, MARK).get("/calls");
  await ok(admin.put("/kill-switch", { engaged: true, reason: "A drill" }));

  const scraper = await world.newKey({ kind: "admin" });
  await vi.waitFor(() => {
    expect(slack.about(held)[0].updates).not.toEqual([]);
    for (const event of ["call.held", "call.decided", "call.redeemed", "kill_switch.engaged"])
      expect(delivered.join()).toContain(event);
  }, 10_000);
  const outlets = {
    audit: JSON.stringify(await ok(admin.get("/audit?limit=1000"))),
    logs: server.output(),
    metrics: await (await fetch(`${server.url}/metrics`, { headers: scraper.headers })).text(),
    webhooks: delivered.join(),
    slack: slack.requests.map(({ body }) => decodeURIComponent(body)).join(),
  };
  const credentials = [
    world.app.key,
    world.executor.key,
    scraper.key,
    session.token,
    child.token,
    approved.confirmation_id,
  ];
  const secrets = [
    MARK,
    ...credentials,
    hook.secret,
    PROCESS_ADMIN.password,
    cookie.split("session-token=")[1].split(";")[0],
  ];
  for (const [name, content] of Object.entries(outlets)) {
    expect(content, name).toMatch(name === "logs" ? /request_id/ : /send_email/);
    // The mock's record of a request may include the token with which it was sent.
    for (const secret of name === "slack" ? secrets : [...secrets, SLACK_TOKEN])
      expect(content, name).not.toContain(secret);
  }
});
