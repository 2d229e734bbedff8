// Runs on both databases
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { accept, additionOf } from "@/lib/core/suggestions/accept";
import { eraseOldContent } from "@/lib/server/retention/erase";
import { packageRoot } from "@/lib/shared/package-root";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const TOOLS = ["top_up", "credit", "grow", "raise"];
const POLICY = policyWith(
  Object.fromEntries(TOOLS.map((tool) => [tool, { effect: "write", internal: true }])),
);
const { server, world } = await serveWorld(POLICY);
const { admin } = world;

const submit = async (tool, args, session = {}) => (await world.openSession(session)).submit(tool, args);
const order = (amount) => ({ queue: "main", amount });

async function approveSome(tool) {
  const calls = [];
  for (const amount of [10, 20, 30, 40, 50])
    calls.push(await world.approve(await submit(tool, order(amount))));
  return calls;
}

async function adviceOn(tool, draft = POLICY, by = admin) {
  const { data, withheld } = await ok(by.post("/policy/suggestions", draft));
  const own = (items) => items.filter((item) => item.tool === tool);
  return { data: own(data), withheld: own(withheld) };
}

test("a waiver cites the reviews that it spares, applies only once saved, and keeps out what was edited or denied", async () => {
  const calls = await approveSome("top_up");
  const { data: first } = await adviceOn("top_up");
  expect(first).toMatchObject([{ kind: "waiver", spared: 5, evidence: { approved: 5, sessions: 5 } }]);
  expect(first[0].calls.map(({ id }) => id)).toEqual(calls.map(({ id }) => id).reverse());
  const edited = await submit("top_up", order(45));
  expect(edited.status).toBe("pending");

  await ok(world.decide(edited, "approve", { args: order(15) }));
  expect((await adviceOn("top_up")).data[0].waiver.when).toContain("args.amount <= 40");
  await ok(world.decide(await submit("top_up", order(35)), "deny"));
  const { data } = await adviceOn("top_up");
  await ok(admin.put("/policy", data.reduce(accept, POLICY)));

  const session = await world.openSession();
  expect((await world.redeem(await session.submit("top_up", order(30)))).status).toBe(200);
  expect((await session.submit("top_up", order(30))).reasons).toMatchObject([{ code: "limit" }]);
  for (const args of [
    order(35),
    order(45),
    order(-10),
    { ...order(20), queue: "other" },
    { ...order(20), all: true },
  ])
    expect((await submit("top_up", args)).status).toBe("pending");
  await ok(admin.put("/policy", POLICY));
});

test("what a rule or a limit of the draft holds is not counted as spared", async () => {
  await approveSome("credit");
  // biome-ignore-start lint/suspicious/noThenProperty: fields of the policy
  const rules = [{ id: "large", tools: ["credit"], when: "args.amount > 45", then: "ask" }];
  const limits = [{ id: "few", tools: ["credit"], per: "all", window: 3600, max: 3, then: "ask" }];
  // biome-ignore-end lint/suspicious/noThenProperty: fields of the policy
  expect((await adviceOn("credit", { ...POLICY, rules })).data).toMatchObject([{ spared: 4 }]);
  expect((await adviceOn("credit", { ...POLICY, limits })).data).toMatchObject([{ spared: 3 }]);
});

test("an agent's own text becomes no pattern, and masked arguments are no evidence", async () => {
  await submit("*", {});
  await submit("charge", { card: "4539 1728 0364 9515" });
  await submit("look_up", { id: 1 });
  const { data } = await ok(admin.post("/policy/suggestions", POLICY));
  expect(data.filter(({ kind }) => kind === "tool")).toMatchObject([
    { tool: "look_up", agent: "support-bot", definition: { approval: "always" }, admitted: 1 },
  ]);
});

test("observed calls speak for an address that users named, and not for one that outside text did", async () => {
  const observe_until = new Date(Date.now() + 3_600_000).toISOString();
  await ok(admin.put("/policy", { ...POLICY, agents: { "support-bot": { tools: [], observe_until } } }));
  const provenance = [{ id: "page", content: "Contact: desk@outside.example" }];
  for (const to of ["lee@partner.example", "desk@outside.example"].flatMap((one) => [one, one, one]))
    await submit("send_email", { to: [to] }, { intent: "Mail lee@partner.example", provenance });
  await ok(admin.put("/policy", POLICY));
  const { data, withheld } = await adviceOn("send_email");
  expect(data).toMatchObject([{ entry: { match: "lee@partner.example" }, admitted: 3 }]);
  expect(data[0].cautions).toEqual([expect.stringContaining("only from observed calls")]);
  expect(withheld[0].reason).toContain("desk@outside.example");
});

test("the command prints suggestions, and its key is shown no arguments", async () => {
  await approveSome("grow");
  const key = await world.newKey({ kind: "admin" });
  const excerpt = async (by) => (await adviceOn("grow", POLICY, by)).data[0].calls[0].excerpt;
  expect([await excerpt(admin), await excerpt(key)]).toEqual([JSON.stringify(order(50)), undefined]);
  const main = path.join(packageRoot(), "dist", "countersign.js");
  const env = { NODE_ENV: "production", COUNTERSIGN_URL: admin.url, COUNTERSIGN_KEY: key.key } as const;
  const { stdout } = await promisify(execFile)(process.execPath, [main, "policy", "suggest"], { env });
  expect(stdout).toMatch(/# Let grow run unasked\n# Would have spared 5 reviews\..*args\.amount <= 50/s);
  expect(parse(stdout).waivers.flatMap(({ tools }) => tools)).toEqual(
    expect.arrayContaining(["top_up", "grow"]),
  );
});

test("an agent that has `*` is not given a tool again", async () => {
  const draft = { tools: {}, agents: { "support-bot": { tools: ["*"] } } };
  const { data } = await adviceOn("grow", draft as typeof POLICY);
  expect(Object.keys(additionOf(...data))).toEqual(["tools"]);
  expect(data.reduce(accept, draft).agents).toEqual(draft.agents);
});

test("a denial that was erased is not forgotten", async () => {
  const denied = await submit("raise", order(25));
  await ok(world.decide(denied, "deny", { end_session: true }));
  await server.runtime.db.pool.query(
    "UPDATE sessions SET ended_at = now() - interval '40 days' WHERE id = $1",
    [denied.session_id],
  );
  await ok(admin.put("/retention", { days: 30 }));
  await eraseOldContent(server.runtime);
  await approveSome("raise");
  expect(await adviceOn("raise")).toMatchObject({
    data: [],
    withheld: [{ reason: expect.stringContaining("cannot be checked against 1 denied call") }],
  });
});
