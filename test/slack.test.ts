import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";
import { startSlackMock } from "./support/slack-mock";
import { MAIL } from "./support/world";

const TOKEN = "xoxb-for-the-mock-only";
const GROUP = "Finance";
const LOUD_AGENT = "<!channel> <https://evil.test|*bot*>";
const HOSTILE = "MARKER <!channel> <https://evil.test|click>";

const slack = await startSlackMock(TOKEN);
afterAll(() => slack.stop());
const policy = policyWith({
  pay: { effect: "write", approval: "always", reviewers: { group: GROUP } },
  hurry: { effect: "write", approval: "always", expires_in: 3 },
});
const { server, world, dump } = await serveWorld(
  { ...policy, agents: { ...policy.agents, [LOUD_AGENT]: { tools: ["pay"] } } },
  { SLACK_API_URL: slack.apiUrl, SLACK_BOT_TOKEN: TOKEN, SLACK_CHANNEL: "#approvals" },
);
await server.addReplica();
let { admin } = server;

const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 10_000, interval: 20 });
const state = async () => (await ok(admin.get("/notifications"))).slack;
const drained = () => until(async () => expect((await state()).queued).toBe(0));
const hold = async (tool = "send_email") => (await world.openSession()).submit(tool);
const posted = (call) => until(() => slack.about(call)[0] ?? expect.unreachable("not posted"));
const updatedTo = (message, text) => until(() => expect(message.updates.at(-1)?.text).toContain(text));

// Each test has a channel of its own, so it need not sit out the last one's pause.
let channels = 0;
beforeEach(async ({ task }) => {
  if (task.name.startsWith("the environment")) return;
  await ok(admin.put("/notifications/slack", { default_channel: `#room-${++channels}` }));
  await server.runtime.db.pool.query("UPDATE notify_targets SET busy_until = NULL WHERE lease_id IS NULL");
});
afterEach(async () => {
  await drained();
  expect(slack.violations).toEqual([]);
});

test("the environment alone gives one message a call, updated once decided, and nothing of the agent's", async () => {
  expect(await state()).toMatchObject({ source: "environment", mode: "bot", default_channel: "#approvals" });
  const session = await world.openSession({ intent: HOSTILE, principal: { id: HOSTILE } });
  await session.submit("read_email", {});
  await session.submit(HOSTILE, {});
  const call = await session.submit("send_email", { ...MAIL, [HOSTILE]: HOSTILE }, { rationale: HOSTILE });
  const message = await posted(call);
  expect(message.fields).toMatchObject({
    channel: "#approvals",
    text: "Waiting for review: send_email by support-bot",
    unfurl_links: "false",
    unfurl_media: "false",
    parse: "none",
  });
  expect(message.fields.blocks).toMatch(/Risk: \*?(low|medium|high).*\d+ (min|h) left/);
  expect(message.fields.blocks).toContain(`<${call.review_url}|`);

  await ok(world.decide(call, "approve", { comment: HOSTILE }));
  await updatedTo(message, "Approved: send_email");
  await drained();
  expect(slack.messages).toHaveLength(1);
  expect(message.updates).toHaveLength(1);
  expect(JSON.stringify(slack.requests)).not.toMatch(/MARKER|evil|customer@/);
  expect((await state()).last_delivered_at).not.toBeNull();
});

test("a message says that its call waits again once the approval is taken back", async () => {
  const call = await hold();
  const message = await posted(call);
  await world.approve(call);
  await updatedTo(message, "Approved");
  await ok(admin.delete(`/calls/${call.id}/approval`));
  await updatedTo(message, "Waiting for review");
});

test("a group's call goes to its channel, where an admin's names stay text", async () => {
  await ok(admin.put("/notifications/slack", { group_channels: { " finance ": " #Money " } }));
  const host = await world.newKey({ kind: "app", agent: LOUD_AGENT });
  const { fields } = await posted(await (await world.openSession({}, host)).submit("pay", {}));
  expect(fields.channel).toBe("#money");
  expect(fields.text).toContain("&lt;!channel&gt; &lt;https://evil.test|*bot*&gt;");
  expect(fields.blocks).not.toMatch(/<!channel|<https:\/\/evil/);
  const named = JSON.parse(fields.blocks).filter(({ text }) => text.text.includes("evil"));
  expect(named.map(({ text }) => text.type)).toEqual(["plain_text"]);
});

test("a reminder follows in the thread, and then the message says expired", async () => {
  const call = await hold("hurry");
  const message = await posted(call);
  await updatedTo(message, "Expired: hurry");
  const [, reminder, ...others] = slack.about(call);
  expect(reminder.fields).toMatchObject({
    thread_ts: message.ts,
    text: "Expires soon: hurry by support-bot",
  });
  expect(reminder.at).toBeLessThan(Date.parse(call.expires_at));
  expect(others).toEqual([]);
});

test("a 429 is waited out, the burst behind it is one digest, and a kill switch updates it once", async () => {
  const before = { requests: slack.requests.length, messages: slack.messages.length };
  const sessions = await Promise.all([1, 2, 3, 4].map(() => world.openSession()));
  slack.faults.push({ status: 429, retryAfter: 2 });
  const submits = sessions.flatMap((session) =>
    [1, 2, 3, 4, 5].map((n) => session.submit("send_email", { ...MAIL, n })),
  );
  await Promise.all(submits);
  await drained();
  const [refused, next] = slack.requests.slice(before.requests);
  expect(next.at - refused.at).toBeGreaterThanOrEqual(1990);
  const [digest, ...others] = slack.messages.slice(before.messages);
  expect(others).toEqual([]);
  expect(digest.fields.text).toBe("20 calls are waiting for review");
  expect(digest.fields.blocks).toContain("And 5 more");

  const scope = { tool: "send_email" };
  await ok(admin.put("/kill-switch", { engaged: true, scope }));
  await ok(admin.put("/kill-switch", { engaged: false, scope }));
  await drained();
  expect(digest.updates.map(({ text }) => text)).toEqual(["20 calls were held; none still waiting"]);
  expect(digest.updates[0].blocks).toContain("Stopped by the kill switch");
});

test("`ok: false` is retried if it may pass, and otherwise given up where admins see it", async () => {
  await ok(admin.put("/notifications/slack", { group_channels: { [GROUP]: "#missing" } }));
  const lost = await hold("pay");
  await drained();
  expect(slack.about(lost)).toEqual([]);
  expect((await world.read(lost)).status).toBe("pending");

  slack.faults.push({ error: "service_unavailable" });
  await posted(await hold());
  await drained();
  expect((await state()).last_error).toMatch(/channel_not_found for #missing.*Gave up/);
  expect(String((await dump()).audit_events)).toContain("notification.abandoned");

  await ok(admin.put("/notifications/slack", { group_channels: { [GROUP]: "#found" } }));
  expect((await posted(lost)).channel).toBe("CFOUND");
});

test("the test button tries every channel; a saved token is encrypted, kept and never shown", async () => {
  const wrong = "xoxb-a-wrong-token";
  const saved = await ok(admin.put("/notifications/slack", { token: ` ${wrong}\n` }));
  const kept = await ok(
    admin.put("/notifications/slack", { default_channel: "#tried", group_channels: { [GROUP]: "#missing" } }),
  );
  expect(kept).toMatchObject({ source: "console", last_error: null });
  expect((await ok(admin.post("/notifications/slack/test"))).error).toContain("invalid_auth");
  const everything = JSON.stringify([saved, kept, await state(), await dump()]);
  expect(everything).toContain("slack.changed");
  expect(everything).not.toContain("xoxb");

  await ok(admin.put("/notifications/slack", { token: TOKEN }));
  expect((await ok(admin.post("/notifications/slack/test"))).error).toContain("#missing");
  const link = "https://example.slack.com/archives/C0123";
  await ok(admin.put("/notifications/slack", { default_channel: link, group_channels: {} }));
  expect(await ok(admin.post("/notifications/slack/test"))).toEqual({ ok: true, error: null });
  expect(slack.messages.at(-1).channel).toBe("C0123");
});

test.each([
  [{ token: "a signing secret" }, "/token"],
  [{ default_channel: "#one, #two" }, "/default_channel"],
  [{ webhook_url: "hooks.example.com/x" }, "/webhook_url"],
  [{ token: TOKEN, webhook_url: slack.hookUrl }, "/webhook_url"],
  [{ group_channels: { ops: "#a", OPS: "#b" } }, "/group_channels"],
])("%j is refused at %s", async (body, path) => {
  const before = await state();
  expect((await admin.put("/notifications/slack", body)).body.errors).toMatchObject([{ path }]);
  expect(await state()).toEqual(before);
});

test("an incoming webhook gets the message and no update", async () => {
  await ok(admin.put("/notifications/slack", { webhook_url: slack.hookUrl }));
  const call = await hold();
  expect((await posted(call)).channel).toBe("CHOOK");
  const sent = slack.requests.length;
  await ok(world.decide(call, "deny"));
  await drained();
  expect(slack.requests).toHaveLength(sent);
  expect(JSON.stringify([await state(), await dump()])).not.toContain("hook-secret");
  expect(await ok(admin.delete("/notifications/slack"))).toMatchObject({
    source: "environment",
    mode: "bot",
  });
});

test("with Slack down and the server restarted, the message arrives later, unless its call has closed", async () => {
  slack.state.isDown = true;
  const [waiting, closed] = [await hold(), await hold()];
  await ok(world.decide(closed, "deny"));
  await until(async () => expect((await state()).last_error).toContain("could not be reached"));
  admin = admin.at((await server.restart()).url);
  slack.state.isDown = false;
  await drained();
  expect(slack.about(waiting)).toHaveLength(1);
  expect(slack.about(closed)).toEqual([]);
  expect((await state()).last_error).toBeNull();
});
