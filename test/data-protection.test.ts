// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy

import { expect, test } from "vitest";
import { ok } from "./support/client";
import { CARD } from "./support/secrets";
import { policyWith, serveWorld } from "./support/serve-world";
import { MAIL } from "./support/world";

const TOKEN = `gh${"p_"}${"ab3de6gh9jk2".repeat(3)}`;
const MEMO = "The board has agreed to buy the northern plant before spring";
const policy = {
  ...policyWith({
    pay: { effect: "write", approval: "never" },
    lookup: { effect: "read", internal: true },
    strict: { effect: "read", args: { type: "object", additionalProperties: false } },
  }),
  data: {
    patterns: [{ id: "badge", pattern: "BDG-\\d{4}", then: "deny" }],
    allow: [{ detector: "card", tools: ["pay"] }],
  },
};
const { world, dump } = await serveWorld(policy);
const totals = () => ok(world.admin.get("/data-protection/totals"));
const countedEvents = async (call) =>
  (await dump()).audit_events
    .map((row) => JSON.parse(row))
    .filter((event) => event.resource_id === call.id)
    .flatMap(({ action, details_json }) => {
      const bytes = JSON.parse(details_json).sensitive_bytes;
      return bytes ? [`${action} ${bytes}`] : [];
    })
    .sort();

test.each([
  ["DENY_DATA", "read_email", { query: `find ${TOKEN}` }, TOKEN],
  ["DENY_DATA", "read_email", { [TOKEN]: { note: "x" } }, TOKEN],
  ["DENY_DATA", "send_email", { ...MAIL, body: CARD }, CARD],
  ["DENY_DATA", "pay", { card: CARD, note: "BDG-1234" }, "BDG-1234"],
  ["DENY_EGRESS", "read_email", { url: `https://other.example/?t=${TOKEN}` }, TOKEN],
  ["DENY_EGRESS", "send_email", { to: [`${CARD}@other.example`] }, CARD],
  ["DENY_EGRESS", "read_email", { [TOKEN]: "https://a@other.example/" }, TOKEN],
  ["DENY_ARGS", "strict", { [TOKEN]: 1 }, TOKEN],
  ["DENY_TOOL", "unknown", { text: TOKEN }, TOKEN],
])(
  "%s for %s: nothing runs, the bytes are counted and the secret is not repeated",
  async (decision, tool, args, secret) => {
    const call = await world.read(await (await world.openSession()).submit(tool, args));
    expect(call.decision).toBe(decision);
    expect((await world.decide(call, "approve")).status).not.toBe(200);
    expect((await world.redeem(await world.read(call))).status).not.toBe(200);
    expect(JSON.stringify([call.reasons, (await dump()).audit_events])).not.toContain(secret);
    expect(await countedEvents(call)).toEqual([`call.submitted ${secret.length}`]);
  },
);

test("Countersign's own keys and confirmations do not leave", async () => {
  const session = await world.openSession();
  const { confirmation_id } = await session.submit("read_email", {});
  for (const text of [world.app.key, world.executor.key, session.token, confirmation_id])
    expect((await session.submit("read_email", { text })).decision).toBe("DENY_DATA");
});

test("an internal tool and an exempt one run", async () => {
  const session = await world.openSession();
  for (const tool of ["lookup", "pay"])
    expect((await world.redeem(await session.submit(tool, { card: CARD }))).status).toBe(200);
});

test("confidential text waits for a person each time, and is counted as released or stopped", async () => {
  const before = await totals();
  const session = await world.openSession();
  const provenance = [{ id: "memo", content: MEMO, classification: "confidential" }];
  const submit = () => session.submit("read_email", { query: MEMO }, { provenance });
  const [released, denied, cancelled] = [await submit(), await submit(), await submit()];
  expect(released.status).toBe("pending");
  expect((await world.decide(released, "approve", { remember: {} })).status).not.toBe(200);
  await ok(world.redeem(await world.approve(released)));
  await ok(world.decide(denied, "deny"));
  await world.app.delete(session.path);
  const submitted = `call.submitted ${MEMO.length}`;
  expect(await countedEvents(released)).toEqual([submitted, `confirmation.redeemed ${MEMO.length}`]);
  expect(await countedEvents(denied)).toEqual([`call.denied ${MEMO.length}`, submitted]);
  expect(await countedEvents(cancelled)).toEqual([`call.cancelled ${MEMO.length}`, submitted]);
  expect(await totals()).toMatchObject({ released: MEMO.length, stopped: before.stopped + 2 * MEMO.length });
});

test("bad patterns and exemptions are refused by path", async () => {
  const data = {
    patterns: [
      { id: "card", pattern: "(", then: "deny" },
      { id: "all", pattern: "a*", then: "ask" },
    ],
    allow: [{ detector: "cards", tools: ["py"] }],
  };
  const { body } = await world.admin.put("/policy", { ...policy, data });
  expect(body.errors.map(({ path }) => path)).toEqual(
    ["patterns/0/id", "patterns/0/pattern", "patterns/1/pattern", "allow/0/detector", "allow/0/tools/0"].map(
      (path) => `/data/${path}`,
    ),
  );
});
