// Runs on both databases: the job's claim on a call is a row lock.
import { expect, test, vi } from "vitest";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const escalate = { after: 900, group: "Leads" };
const held = (reviewers) => ({ effect: "write", approval: "always", expires_in: 7200, reviewers });
const policy = {
  ...policyWith({
    refund: held({ group: "support", escalate }),
    wire: held({ group: "support", quorum: 2, exclude_principal: true, escalate }),
    sign: held({ group: "support", passkey: true, escalate }),
    pay: { effect: "write", approval: "never", expires_in: 7200 },
  }),
  rules: [
    // biome-ignore lint/suspicious/noThenProperty: the policy's field
    { id: "large", tools: ["pay"], when: "args.amount > 100", then: "ask", group: "finance", escalate },
  ],
};
const { server, world } = await serveWorld(policy);
await server.addReplica();
const { admin } = server;
const [support, lead, otherLead] = await Promise.all(
  ["support", "leads", "leads"].map((group) => server.addPerson({ groups: [group] })),
);

const hold = async (tool, args = {}, fields = {}) => (await world.openSession(fields)).submit(tool, args);
const AGE = `UPDATE calls SET created_at = created_at - interval '901 s', escalates_at = escalates_at - interval '901 s' WHERE id = ANY($1)`;
let { runtime } = server;
const sql = async (text, values) => (await runtime.db.pool.query(text, values)).rows;
const eventsOf = (call) =>
  sql("SELECT details_json FROM audit_events WHERE action = 'call.escalated' AND resource_id = $1", [
    call.id,
  ]);
const looked = (ids) =>
  vi.waitFor(
    async () =>
      expect(await sql("SELECT id FROM calls WHERE id = ANY($1) AND escalates_at < now()", [ids])).toEqual(
        [],
      ),
    { timeout: 10_000, interval: 20 },
  );
async function age(...calls) {
  const ids = calls.map(({ id }) => id);
  await sql(AGE, [ids]);
  await looked(ids);
}

test("the second group reads and decides only once the time has come, and its approval is redeemed under a newer policy", async () => {
  const calls = [await hold("refund"), await hold("pay", { amount: 500 })];
  for (const call of calls) {
    expect((await lead.get(`/calls/${call.id}/review`)).status).toBe(404);
    expect((await world.decide(call, "approve", {}, lead)).status).toBe(404);
  }
  await age(...calls);
  expect(await ok(support.get(`/calls/${calls[0].id}/review`))).toMatchObject({ can_approve: true });
  for (const call of calls) {
    expect(await world.read(call)).toMatchObject({ status: "pending", confirmation_id: null });
    expect((await world.decide(call, "approve", { remember: true }, lead)).status).toBe(422);
    const approved = await world.approve(call, lead);
    await ok(
      admin.put("/policy", {
        ...policy,
        egress: { allow: [{ kind: "email", match: `${call.id}@example.com` }] },
      }),
    );
    expect((await ok(lead.get(`/calls/${call.id}/review`))).refusals).toEqual([]);
    await ok(world.redeem(approved));
    expect((await eventsOf(call)).map((row) => JSON.parse(row.details_json))).toMatchObject([escalate]);
  }
});

test("a quorum, four eyes and a passkey stand", async () => {
  const principal = { id: "lead", email: otherLead.person.email };
  const [wire, sign] = [await hold("wire", {}, { principal }), await hold("sign")];
  await age(wire, sign);
  expect((await world.decide(sign, "approve", {}, lead)).status).toBe(403);
  expect((await world.decide(wire, "approve", {}, otherLead)).status).toBe(404);
  expect((await world.approve(wire, lead)).status).toBe("pending");
  await ok(world.redeem(await world.approve(wire, support)));
  expect((await world.read(sign)).status).toBe("pending");
});

test("an escalation that the policy has dropped or put off does not happen", async () => {
  const calls = [await hold("refund"), await hold("sign")];
  const refund = held({ group: "support" });
  const sign = held({ group: "support", escalate: { ...escalate, after: 1800 } });
  await ok(admin.put("/policy", { ...policy, tools: { ...policy.tools, refund, sign } }));
  await age(...calls);
  const seen = () => Promise.all(calls.map(async ({ id }) => (await lead.get(`/calls/${id}`)).status));
  expect(await seen()).toEqual([404, 404]);
  await age(...calls);
  expect(await seen()).toEqual([404, 200]);
  await ok(admin.put("/policy", policy));
});

test("a rule that is added while a call waits escalates too", async () => {
  const call = await hold("write_note");
  const rule = { ...policy.rules[0], id: "later", tools: ["write_note"], when: "true" };
  await ok(admin.put("/policy", { ...policy, rules: [...policy.rules, rule] }));
  expect((await lead.get(`/calls/${call.id}`)).status).toBe(404);
  await age(call);
  await ok(world.redeem(await world.approve(call, lead)));
});

test.each([
  [{ after: 900, group: "principal" }, "problems", "group", "cannot escalate"],
  [{ after: 900, group: "SUPPORT" }, "problems", "group", "from the start"],
  [{ after: 0, group: "leads" }, "problems", "after", ""],
  [{ after: 7200, group: "leads" }, "warnings", "after", "never escalates"],
  [{ after: 900, group: "laeds" }, "warnings", "group", "Nobody is in"],
])("the check remarks on %j", async (escalate, kind, field, text) => {
  const check = await ok(
    admin.post("/policy/check", policyWith({ refund: held({ group: "support", escalate }) })),
  );
  expect(check[kind]).toContainEqual(
    expect.objectContaining({
      path: `/tools/refund/reviewers/escalate/${field}`,
      message: expect.stringContaining(text),
    }),
  );
});

test("calls that fell due while no replica ran escalate once each", async () => {
  const session = await world.openSession();
  const calls = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => session.submit("refund", { n })));
  const ids = calls.map(({ id }) => id);
  await sql(AGE, [ids]);
  ({ runtime } = await server.restart());
  await server.addReplica();
  await looked(ids);
  for (const call of calls) expect(await eventsOf(call)).toHaveLength(1);
});
