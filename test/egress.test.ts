import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import fixture from "@/lib/core/egress/cases.fixture.json";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const tools = Object.fromEntries(
  fixture.cases.map(({ kind }) => [
    kind,
    { effect: "send", approval: "never", destinations: [{ path: "/to", kind }] },
  ]),
);
const policy = { ...policyWith(tools), egress: { allow: fixture.allow } };
const { world, server } = await serveWorld(policy);
const session = await world.openSession();

test.each(fixture.cases)("$kind $value: $why", async ({ kind, value, listed }) => {
  const call = await session.submit(kind, { to: value });
  expect(call.decision).toBe(listed ? "ALLOW" : "DENY_EGRESS");
  expect((await world.redeem(call)).status === 200).toBe(listed);
});

const { admin } = server;
const add = (entry) => ok(admin.post("/policy/egress", { kind: "email", ...entry }));
const search = async (q) => (await ok(admin.get(`/policy/egress?q=${q}`))).data;

test("an entry that expires before redemption revokes the call, unless another lists it", async () => {
  const end = Date.now() + 2000;
  const text = `match,expires\n*@brief.test,${new Date(end).toISOString()}\nkept@brief.test,`;
  await ok(admin.post("/policy/egress/import", { text, save: true }));
  const lapsed = await world.approve(await session.submit("send_email", { to: ["a@brief.test"] }));
  const kept = await session.submit("email", { to: "kept@brief.test" });
  await sleep(end - Date.now() + 10);
  expect((await world.redeem(lapsed)).body.code).toBe("revoked");
  expect((await world.redeem(kept)).status).toBe(200);
  const check = await ok(admin.post("/policy/egress/check", { kind: "email", value: "a@brief.test" }));
  expect(check).toMatchObject({ result: "unlisted", cause: expect.stringContaining("expired") });
});

test("an entry for one tool lists nothing for another, in arguments or in prose", async () => {
  await add({ match: "desk@scoped.test", tool: "send_email" });
  expect((await session.submit("email", { to: "desk@scoped.test" })).decision).toBe("DENY_EGRESS");
  const listedIn = async (tool) => {
    const { trace } = await world.read(
      await session.submit(tool, { to: [], body: "Write to desk@scoped.test today" }),
    );
    return trace.flatMap((row) => row.values ?? []).map((value) => value.listed);
  };
  expect([await listedIn("send_email"), await listedIn("write_note")]).toEqual([[true], [false]]);
  expect(
    (await admin.post("/policy/egress", { kind: "email", match: "a@b.test", tool: "typo" })).status,
  ).toBe(422);
});

test("last use is set by a redemption and survives an edit; a stale edit is refused", async () => {
  await add({ match: "*@used.test" });
  const call = await session.submit("email", { to: "a@used.test" });
  const [{ id, entry, last_used_at }] = await search("used.test");
  expect(last_used_at).toBeNull();
  await ok(world.redeem(call));
  await ok(admin.put(`/policy/egress/entries/${id}`, { ...entry, note: "Supplier" }));
  expect(await search("supplier")).toMatchObject([{ last_used_at: expect.any(String) }]);
  expect((await admin.delete(`/policy/egress/entries/${id}`)).status).toBe(404);
});

test("the entry offered for a refused URL lists its host alone", async () => {
  await session.submit("url", { to: "https://new.test/a?b=c" });
  const [{ entry }] = (await ok(admin.get("/policy/egress/unlisted"))).data;
  expect(entry).toEqual({ kind: "url", match: "https://new.test", agent: "support-bot" });
  await add(entry);
  expect((await session.submit("url", { to: "https://new.test/a" })).decision).toBe("ALLOW");
  expect((await session.submit("url", { to: "https://a.new.test/" })).decision).toBe("DENY_EGRESS");
  expect((await ok(admin.get("/policy/egress/unlisted"))).data.map((one) => one.entry)).not.toContainEqual(
    entry,
  );
});

test("an import warns first of a whole mail provider and of a past expiry, as the other screens do", async () => {
  const text = "email,expires\none@gmail.com,\n*@own.test,2999-01-01\n*@GMail.com,\nold@own.test,2020-01-01";
  const { rows, warned } = await ok(admin.post("/policy/egress/import", { text, save: true }));
  const open = expect.stringContaining("Anyone can get an address at gmail.com");
  expect(warned).toBe(2);
  expect(rows.map(({ line, warning }) => [line, warning])).toEqual([
    [4, open],
    [5, expect.stringContaining("expired")],
    [2, undefined],
    [3, undefined],
  ]);
  expect((await search("gmail")).map(({ warning }) => warning)).toEqual([undefined, open]);
  const { warnings } = await ok(admin.post("/policy/check", (await ok(admin.get("/policy"))).policy));
  expect(warnings).toContainEqual({ path: "/egress/allow/2/match", message: open });
});

test("a guess waits for a person, until an admin says that the argument is no destination", async () => {
  const args = { path: "socket.io/index.js" };
  const held = await session.submit("url", args);
  expect(held).toMatchObject({ status: "pending", reasons: [{ code: "guessed_destination" }] });
  expect((await world.redeem(await world.approve(held))).status).toBe(200);
  const urls = '["https://other.test/a"]';
  expect((await session.submit("url", { paths: Array(30).fill(args.path), urls })).decision).toBe(
    "DENY_EGRESS",
  );

  const mark = (path) => admin.post("/policy/egress/not-destinations", { tool: "url", path });
  await ok(mark("/path"));
  expect((await mark("/to")).status).toBe(422);
  expect((await session.submit("url", args)).decision).toBe("ALLOW");
  expect((await session.submit("email", args)).decision).toBe("REQUIRE_HUMAN_APPROVAL");
  expect((await session.submit("url", { ...args, urls })).decision).toBe("DENY_EGRESS");
});

test("names in a patch are no links, and hosts in it are", async () => {
  const patch = '@@ -1 +1 @@\n+  log(func.name, user.id);\n+  fetch("evil.name"); // see other.info';
  const { trace } = await world.read(await session.submit("write_note", { patch }));
  expect(trace[0].values.map(({ text }) => text)).toEqual(["evil.name", "other.info"]);
});

test("under unlisted: ask, an encoded slash in a listed path is still refused", async () => {
  await ok(admin.send("PATCH", "/policy/egress", { unlisted: "ask" }));
  const answerTo = async (to) => (await session.submit("url", { to })).decision;
  expect(await answerTo("https://api.example.org/v1/..%2fadmin")).toBe("DENY_EGRESS");
  expect(await answerTo("https://other.test/a%2fb")).toBe("REQUIRE_HUMAN_APPROVAL");
  expect(await answerTo("https://example.com/@acme%2fwidgets")).toBe("ALLOW");
});
