import { afterAll, afterEach, expect, test, vi } from "vitest";
import { retryWaitingCalls } from "@/lib/server/notify/catch-up";
import { pruneLog } from "@/lib/server/notify/delivery-log";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";
import { startSlackMock } from "./support/slack-mock";

const TOKEN = "xoxb-for-the-mock-only";
const slack = await startSlackMock(TOKEN);
afterAll(() => slack.stop());
const held = (reviewers) => ({ effect: "write", approval: "always", reviewers });
const { server, world, dump } = await serveWorld(
  policyWith({
    push_branch: held({ group: "principal" }),
    pay_salary: held({ group: "payroll" }),
    refund: held({ group: "support", escalate: { after: 1, group: "leads" } }),
  }),
  { SLACK_API_URL: slack.apiUrl },
);
const { admin } = server;
const group_channels = { support: "#support", leads: "#leads" };
await ok(admin.put("/notifications/slack", { token: TOKEN, default_channel: "#all", group_channels }));
const [dev, lead] = await Promise.all([
  server.addPerson({ role: "requester" }),
  server.addPerson({ groups: ["leads"] }),
]);
slack.people.set(dev.person.email, "UDEV").set(lead.person.email, "ULEAD");

const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 10_000, interval: 20 });
const state = async () => (await ok(admin.get("/notifications"))).slack;
const drained = () => until(async () => expect((await state()).queued).toBe(0));
const logOf = async (call) =>
  (await ok(admin.get("/notifications/deliveries"))).data.filter(({ call_id }) => call_id === call.id);
const hold = async (tool, email = dev.person.email) =>
  (await world.openSession({ principal: { id: "dev", email } })).submit(tool, { note: "MARKER" });
const postedIn = (channel, call) =>
  until(
    () => slack.about(call).find((one) => one.channel === channel) ?? expect.unreachable(`not in ${channel}`),
  );
const updatedTo = (message, text) => until(() => expect(message.updates.at(-1)?.text).toContain(text));
afterEach(() => expect(slack.violations).toEqual([]));

test("each call is told only to those who may decide it, and every message follows it", async () => {
  const [own, salary, refund] = [await hold("push_branch"), await hold("pay_salary"), await hold("refund")];
  const direct = await postedIn("DDEV", own);
  expect(direct.fields.text).toBe("Waiting for review: push_branch by support-bot");
  expect((await postedIn("CALL", salary)).fields.text).toBe("Waiting for review: a call for payroll");
  expect((await postedIn("CSUPPORT", refund)).fields.text).toContain("refund by support-bot");
  expect((await postedIn("CLEADS", refund)).fields.text).toBe("Escalated to leads: refund by support-bot");

  await ok(admin.post(`/calls/${refund.id}/pass`, { to: lead.person.id }));
  expect((await postedIn("DLEAD", refund)).fields.text).toBe("Passed to you: refund by support-bot");

  await ok(world.decide(own, "approve", {}, dev));
  await updatedTo(direct, "Approved: push_branch");
  await ok(dev.delete(`/calls/${own.id}/approval`));
  await updatedTo(direct, "Waiting for review: push_branch");
  await ok(world.app.delete(`/calls/${salary.id}`));
  await updatedTo(slack.about(salary)[0], "Withdrawn: a call for payroll");
  expect(slack.about(own)).toHaveLength(1);
  expect(JSON.stringify(slack.messages.filter(({ channel }) => channel === "CALL"))).not.toMatch(
    /pay_salary|push_branch|refund|support-bot|Risk/,
  );
  expect(JSON.stringify([slack.requests, (await dump()).delivery_log])).not.toContain("MARKER");
}, 30_000);

test("a missing scope or an unknown person is shown to admins, and the default channel gets a bare link", async () => {
  slack.state.mayLookUp = false;
  const call = await hold("push_branch", "new@example.com");
  const bare = await postedIn("CALL", call);
  expect(bare.fields.text).toBe("Waiting for review: a call for the person that its agent acts for");
  await drained();
  expect((await state()).last_error).toMatch(/missing_scope.*reinstall/);
  const { id } = (await logOf(call)).find(({ status }) => status === "failed");

  slack.state.mayLookUp = true;
  await ok(admin.post("/notifications/deliveries/retry", { id }));
  await until(async () => expect((await state()).last_error).toContain("users_not_found"));
  slack.people.set("new@example.com", "UNEW");
  // Nobody tells the server: it tries again by itself, here without its pause.
  await server.runtime.db.pool.query("UPDATE delivery_log SET tried_at = tried_at - interval '1 hour'");
  await retryWaitingCalls(server.runtime);
  server.runtime.notices.deliver("calls");
  await postedIn("DNEW", call);
  await drained();
  expect(slack.about(call)).toHaveLength(2);
  expect((await logOf(call)).find((entry) => entry.id === id)).toMatchObject({
    status: "delivered",
    attempts: 3,
  });
  expect((await state()).last_error).toBeNull();
  expect((await admin.post("/notifications/deliveries/retry", { id })).status).toBe(409);
}, 30_000);

test("calls held while the token was bad are announced once it is mended, unless they have closed", async () => {
  await ok(admin.put("/notifications/slack", { token: "xoxb-revoked" }));
  const [waiting, own, closed] = [
    await hold("pay_salary"),
    await hold("push_branch"),
    await hold("push_branch"),
  ];
  await drained();
  await ok(world.decide(closed, "deny", {}, dev));
  await ok(admin.put("/notifications/slack", { token: TOKEN }));
  await drained();
  expect([waiting, own, closed].map((call) => slack.about(call).length)).toEqual([1, 1, 0]);
  expect(await logOf(closed)).toMatchObject([{ status: "skipped", can_retry: false }]);
}, 30_000);

test("the log keeps 200 entries of a kind, and those of calls that still wait", async () => {
  const { pool } = server.runtime.db;
  const before = (
    await pool.query(
      "SELECT id FROM delivery_log WHERE subject IN (SELECT id::text FROM calls WHERE status = 'pending')",
    )
  ).rowCount;
  await pool.query(`INSERT INTO delivery_log (id, target_id, event, subject, data_json, at, status, attempts, tried_at)
    SELECT 1000 + n, (SELECT id FROM notify_targets), 'test', 'test', '{}', now(), 'delivered', 1, now() + interval '1 s' FROM generate_series(1, 500) n`);
  await pruneLog(server.runtime);
  expect((await pool.query("SELECT id FROM delivery_log")).rowCount).toBe(200 + before);
});
