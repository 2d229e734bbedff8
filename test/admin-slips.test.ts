// What two admins do at once, and names typed in a hurry.
import { expect, test } from "vitest";
import { Client, ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const { world, server } = await serveWorld(policyWith({ send_email: { effect: "send", approval: "never" } }));
const { admin } = server;

test("a change to a person keeps what another admin changed, or is refused", async () => {
  const was = { name: "Lee", role: "reviewer" };
  const { id } = await ok(
    admin.post("/users", { ...was, email: "lee@example.com", groups: ["Finance", "legal"] }),
  );
  const change = (body) => admin.send("PATCH", `/users/${id}`, { was, ...body });
  await ok(change({ role: "auditor", remove_groups: ["finance"] }));
  expect(await ok(change({ name: "Li", add_groups: ["support", "LEGAL"] }))).toMatchObject({
    name: "Li",
    role: "auditor",
    groups: ["legal", "support"],
  });
  expect((await change({ role: "admin" })).body).toMatchObject({ status: 412, errors: [{ path: "/role" }] });
  expect((await ok(change({}))).role).toBe("auditor");
});

test("a stale retention period or import is refused, and entries added at once all stay", async () => {
  await ok(admin.put("/retention", { days: 365, was: { days: null } }));
  expect((await admin.put("/retention", { days: 30, was: { days: null } })).status).toBe(412);
  expect((await ok(admin.get("/retention"))).days).toBe(365);

  const text = "late@example.com";
  const { based_on } = await ok(admin.post("/policy/egress/import", { text }));
  await Promise.all(
    [..."abcd"].map((name) =>
      ok(admin.post("/policy/egress", { kind: "email", match: `${name}@at-once.example` })),
    ),
  );
  expect((await admin.post("/policy/egress/import", { text, based_on, save: true })).status).toBe(412);
  const found = async (q) => (await ok(admin.get(`/policy/egress?q=${q}`))).total;
  expect([await found("at-once"), await found("late@")]).toEqual([4, 0]);
});

test("a person's switch stops what they meant, and a program's may name what is yet to come", async () => {
  const decision = async (id) =>
    (
      await (
        await world.openSession({ principal: { id, email: `${id}@example.com` } })
      ).submit("send_email", {})
    ).decision;
  const program = Client.bearer(
    admin.url,
    (await ok(admin.post("/keys", { kind: "admin", name: "Ops" }))).key,
  );
  const set = (client, engaged, scope) => ok(client.put("/kill-switch", { engaged, scope }));
  expect(await decision("u1")).toBe("ALLOW");
  for (const [client, scope] of [
    [admin, { principal: "U1" }],
    [admin, { principal: "U1@example.com" }],
    [admin, { tool: "Send-Email" }],
    [program, { tool: "send email" }],
  ]) {
    expect((await set(client, true, scope)).warning).toBeUndefined();
    expect(await decision("u1")).toBe("DENY_KILL_SWITCH");
    expect((await set(client, false, scope)).engaged).toBe(false);
  }
  expect((await set(program, true, { principal: "U1" })).warning).toMatch(/stops nothing.*“u1”/);
  expect([await decision("u1"), await decision("U1")]).toEqual(["ALLOW", "DENY_KILL_SWITCH"]);
});

test("slips are explained in plain words", async () => {
  const key = await ok(
    admin.post("/keys", { kind: "executor", name: "Mailer", tools: ["send_email", "send_emial"] }),
  );
  expect(key.warnings).toEqual(["The policy has no tool “send_emial”."]);
  const { body } = await admin.post("/users", {
    email: "lee",
    name: "x".repeat(300),
    role: "boss",
    groups: "legal",
  });
  expect(body.errors.map(({ message }) => message)).toEqual([
    "Must be an email address, such as name@example.com",
    "Must have at most 256 characters",
    "Must be admin, reviewer, requester or auditor",
    "Must be a list",
  ]);
});
