// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy

import { randomUUID } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { binding, whyBarred } from "@/lib/core/gate/requirements";
import {
  mayRead,
  newestReadableSql,
  readableSql,
  readableWhere,
  recordReaders,
} from "@/lib/server/calls/need-to-know";
import { ok } from "./support/client";
import { listen } from "./support/event-stream";
import { holds } from "./support/properties";
import { SECRET_POLICY } from "./support/secret-calls";
import { serveWorld } from "./support/serve-world";

const POLICY = {
  ...SECRET_POLICY,
  rules: [
    ...SECRET_POLICY.rules,
    { id: "legal", when: "has(args.legal)", then: "ask", group: "legal" },
    { id: "confirm", when: "has(args.confirm)", then: "ask", group: "principal" },
  ],
};
const { server, world } = await serveWorld(POLICY);
const { admin, addPerson } = server;
const [finance, support, legal] = await Promise.all(
  ["FINANCE", "support", "legal"].map((group) => addPerson({ groups: [group] })),
);

const reads = async (person, call) => (await person.get(`/calls/${call.id}`)).status === 200;
const readers = (call) => Promise.all([finance, support, legal].map((person) => reads(person, call)));
const change = (who, fields) => ok(admin.send("PATCH", `/users/${who.person.id}`, fields));
const sessionOf = (who, fields = {}) =>
  world.openSession({ principal: { id: "dev", email: who.person.email }, ...fields });

test("a reviewer reads a session only as far as their call did, and none of its other calls", async () => {
  const session = await world.openSession({ intent: "First request" });
  const addPart = (content, call_id?) =>
    ok(
      world.app.post(`${session.path}/provenance`, {
        parts: [{ id: randomUUID(), content, authority: "tool_output", call_id }],
      }),
    );
  const sibling = await session.submit("look_up", { query: "hidden sibling" });
  await addPart("The source", sibling.id);
  const child = await world.openSession({ parent_id: session.id, intent: "hidden hand-off" });
  await session.submit("reply", { text: "hidden reply" });
  const own = await session.submit("pay", {});
  await addPart("hidden later part");
  await ok(world.app.post(`${session.path}/turns`, { intent: "hidden later turn" }));

  const paths = [
    `${session.path}/timeline`,
    session.path,
    "/sessions",
    "/sessions?status=all&agent=bot",
    `/calls/${own.id}/context`,
  ];
  const [timeline, shown, live, all, context] = await Promise.all(paths.map((path) => ok(finance.get(path))));
  expect(JSON.stringify([timeline, shown, live, all, context])).not.toMatch(
    new RegExp(`hidden|${sibling.id}|${child.id}`),
  );
  expect(timeline.data.map(({ kind }) => kind)).toEqual(["turn", "source", "call"]);
  expect(shown).toMatchObject({ intent: "First request", open_calls: 1 });
  expect([live.data, all.data]).toEqual([[shown], [shown]]);
  expect(context.parts.at(-1).content).toBe("The source");
  expect((await ok(admin.get(`/calls/${own.id}/context`))).source_calls).toMatchObject([{ id: sibling.id }]);
  expect((await finance.get(child.path)).status).toBe(404);

  await child.submit("wire", { legal: true });
  expect((await ok(legal.get(child.path))).parent_id).toBeNull();
});

test("groups count as of now, in a stream too, and a call that one has decided stays", async () => {
  const who = await addPerson();
  const session = await world.openSession();
  const [decided, other] = [await session.submit("pay", { n: 1 }), await session.submit("pay", { n: 2 })];
  const stream = await listen(who);
  expect(await reads(who, other)).toBe(false);
  await change(who, { groups: ["finance"] });
  expect(await stream.until("calls")).toContain("calls");
  await ok(world.decide(decided, "approve", { remember: true }, who));
  expect(await stream.until("calls")).toContain("calls");
  const remembered = await session.submit("pay", { n: 1 });
  expect([await reads(who, remembered), await reads(finance, remembered)]).toEqual([true, false]);

  await change(who, { groups: [] });
  await stream.until("its end");
  expect(await Promise.all([decided, remembered, other].map((call) => reads(who, call)))).toEqual([
    true,
    true,
    false,
  ]);
  await change(who, { role: "requester" });
  expect(await reads(who, decided)).toBe(false);
});

test("an edit or a new policy changes who reads a waiting call", async () => {
  const session = await world.openSession();
  const edited = await session.submit("wire", {});
  expect(await readers(edited)).toEqual([true, true, true]);
  const stream = await listen(legal);
  await ok(world.decide(edited, "approve", { args: { large: true } }, support));
  expect(await readers(edited)).toEqual([true, true, false]);
  await stream.until("calls");

  const call = await session.submit("pay", {});
  await ok(
    admin.put("/policy", { ...POLICY, rules: [{ id: "all", when: "true", then: "ask", group: "legal" }] }),
  );
  expect(await readers(call)).toEqual([true, false, true]);
  await ok(admin.put("/policy", POLICY));
  expect(await readers(call)).toEqual([true, false, false]);
});

test("a requester decides only what is asked of them as the principal", async () => {
  const dev = await addPerson({ role: "requester", groups: ["finance"] });
  const session = await sessionOf(dev);
  for (const call of [
    await session.submit("pay", {}),
    await session.submit("wire", {}),
    await session.submit("look_up", {}),
  ])
    expect((await world.decide(call, "approve", {}, dev)).status).toBe(404);

  const [own, byRule] = [
    await session.submit("push", {}),
    await session.submit("look_up", { confirm: true }),
  ];
  for (const call of [own, byRule]) expect(await readers(call)).toEqual([false, false, false]);
  await ok(world.decide(own, "approve", { remember: true }, dev));
  await ok(world.redeem(await world.read(own)));
  await ok(world.redeem(await world.approve(byRule, dev)));
  expect(await reads(dev, await session.submit("push", {}))).toBe(true);
  await ok(dev.delete(`/grants/${(await ok(dev.get("/grants"))).data[0].id}`));

  // The tool needs a reviewer, and a rule that asks the principal as well takes none away.
  const both = await session.submit("wire", { confirm: true });
  expect((await world.approve(both, dev)).status).toBe("pending");
  expect((await ok(support.get(`/calls/${both.id}/review`))).votes).toMatchObject([
    { person: { id: dev.person.id } },
  ]);
  await ok(world.redeem(await world.approve(both, support)));
});

test("a waiting call follows its principal's new address", async () => {
  const [was, now] = [await addPerson({ role: "requester" }), await addPerson({ role: "requester" })];
  const call = await (await sessionOf(was, { external_id: "thread" })).submit("push", {});
  await sessionOf(now, { external_id: "thread" });
  expect([await reads(was, call), await reads(now, call)]).toEqual([false, true]);
});

test("a requester stops their own agents and no others, even under the same principal id", async () => {
  const [dev, other] = [await addPerson({ role: "requester" }), await addPerson({ role: "requester" })];
  const { email } = dev.person;
  const own = await sessionOf(dev);
  const theirs = await world.openSession({
    principal: { id: "dev", email: other.person.email, attributes: { email, odd: "\0" } },
  });
  const [held, allowed, kept] = [
    await own.submit("pay", {}),
    await own.submit("look_up", {}),
    await theirs.submit("push", {}),
  ];
  const set = (scope, engaged = true, who = dev) => who.put("/kill-switch", { engaged, scope });
  for (const scope of [
    null,
    {},
    { agent: "bot" },
    { effect: "write" },
    { principal: "user-1" },
    { email: other.person.email },
  ])
    expect((await set(scope)).status, JSON.stringify(scope)).toBe(403);
  expect((await world.read(held)).status).toBe("pending");

  for (const scope of [{ principal: "dev" }, { email }]) {
    expect((await ok(set(scope))).switches).toMatchObject([{ scope: { ...scope, email } }]);
    expect((await own.submit("look_up", {})).decision).toBe("DENY_KILL_SWITCH");
    expect((await world.redeem(allowed)).body.code).toBe("killed");
    expect([(await world.read(held)).status, (await world.read(kept)).status]).toEqual([
      "cancelled",
      "pending",
    ]);
    await ok(world.redeem(await theirs.submit("look_up", {})));
    expect((await ok(other.get("/kill-switch"))).engaged).toBe(false);
    expect((await set({ ...scope, email }, false)).status).toBe(403);
    await ok(set({ ...scope, email }, false, admin));
  }
  expect((await own.submit("look_up", {})).decision).toBe("ALLOW");
});

test("each form of the index agrees with whyBarred", async () => {
  const { prisma } = server.runtime.db;
  const principals = [{ id: "a", email: "a@example.com" }, { id: "a" }];
  const held = await Promise.all(
    principals.map(async (principal) => {
      const { id, session_id } = await (await world.openSession({ principal })).submit("pay", {});
      return { principal, call: { id, sessionId: session_id, rootId: session_id } };
    }),
  );
  const name = fc.constantFrom("finance", "Finance", "Ärzte", "ärzte", "Principal", "anyone");
  const requirement = fc.record(
    {
      group: fc.oneof(name, fc.constantFrom(null, "principal")),
      quorum: fc.integer({ min: 1, max: 2 }),
      exclude_principal: fc.boolean(),
      escalate: fc.record({ group: name, after: fc.constant(60) }),
      escalated: fc.constant(true),
    },
    { requiredKeys: ["group", "quorum", "exclude_principal"] },
  );
  const people = fc.record({
    type: fc.constant("person"),
    id: fc.uuid(),
    email: fc.constantFrom("a@example.com", "b@example.com"),
    role: fc.constantFrom("reviewer", "requester"),
    groups: fc.array(name, { maxLength: 2 }),
  });
  const cases = fc.tuple(
    fc.constantFrom(...held),
    fc.array(requirement, { minLength: 1, maxLength: 3 }),
    people,
  );
  await holds(
    fc.property(cases, async ([{ call, principal }, requirements, person]) => {
      await recordReaders({ tx: prisma, announce() {} }, call, requirements);
      const { id } = call;
      const answers = [
        await mayRead(prisma, person, id),
        (await prisma.call.count({ where: { id, ...readableWhere(person) } })) > 0,
        (await prisma.$queryRaw`SELECT id FROM calls WHERE id = ${id}::uuid AND ${readableSql(person)}`)
          .length > 0,
        (await prisma.$queryRaw(newestReadableSql(person, { size: 5, gte: id }))).some(
          (row) => row.id === id,
        ),
      ];
      const may = whyBarred(person, binding(requirements), principal) === null;
      expect(answers, JSON.stringify({ requirements, principal, person })).toEqual([may, may, may, may]);
    }),
    150,
  );
});
