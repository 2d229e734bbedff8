// biome-ignore-all lint/suspicious/noThenProperty: it is the name of a field of a limit
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { needsMe } from "@/lib/server/calls/needs-me";
import { storeWaits, tidyQueue } from "@/lib/server/calls/presence";
import { Countersign } from "@/sdk/src";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const forFinance = { effect: "write", approval: "always", reviewers: { group: "finance" } };
const { server, world } = await serveWorld({
  ...policyWith({
    pay: forFinance,
    wire: { ...forFinance, reviewers: { group: "finance", quorum: 2 } },
    spend: forFinance,
  }),
  limits: [
    { id: "budget", tools: ["spend"], sum: "/amount", per: "session", window: 3600, max: 100, then: "deny" },
  ],
});
const other = await server.addReplica();
const { pool } = server.runtime.db;
const inFinance = () => server.addPerson({ groups: ["finance"] });
const team = [await inFinance(), await inFinance(), await inFinance()];
const [ann, ben, cy] = team;
const outsider = await server.addPerson({ groups: ["support"] });

const hold = async (tool = "pay", args = {}) => (await world.openSession()).submit(tool, args);
const stateOf = (call, person = ann) => ok(person.at(other.url).get(`/calls/${call.id}/queue`));
const isNeeded = async (call, { person }) => (await needsMe(other.runtime, person)).includes(call.id);
const whoIsNeeded = (call) => Promise.all(team.map((one) => isNeeded(call, one)));
const take = (call, person) => person.post(`/calls/${call.id}/take`);
const pass = (call, from, to) => from.post(`/calls/${call.id}/pass`, { to: to.person.id });
const takeBack = (call, person) => person.delete(`/calls/${call.id}/approval`);

test("one of two who race takes a call, for half its time at most, and the others can still decide it", async () => {
  const call = await hold();
  expect([await whoIsNeeded(call), await isNeeded(call, outsider)]).toEqual([[true, true, true], false]);
  const answers = await Promise.all([take(call, ann), take(call, ben.at(other.url))]);
  expect(answers.map(({ status }) => status).sort()).toEqual([204, 409]);
  expect(await whoIsNeeded(call)).toEqual([...answers.map(({ status }) => status === 204), false]);
  const [{ until }] = (await stateOf(call)).takers;
  expect(Date.parse(until) - Date.now()).toBeLessThanOrEqual(
    (Date.parse(call.expires_at) - Date.parse(call.created_at)) / 2,
  );
  expect((await world.redeem(await world.approve(call, cy))).status).toBe(200);
});

test("a call comes back to the others when its taker's time is up, or they can no longer decide it", async () => {
  const [call, leaver] = [await hold(), await inFinance()];
  await ok(take(call, ann));
  await pool.query("UPDATE call_takers SET until = now() - interval '1 second' WHERE call_id = $1", [
    call.id,
  ]);
  expect(await whoIsNeeded(call)).toEqual([true, true, true]);
  await ok(take(call, leaver));
  expect(await whoIsNeeded(call)).toEqual([false, false, false]);
  await ok(server.admin.send("PATCH", `/users/${leaver.person.id}`, { groups: [] }));
  expect(await whoIsNeeded(call)).toEqual([true, true, true]);
  expect((await stateOf(call)).takers).toEqual([]);
});

test("a call is passed only to someone who may decide it", async () => {
  const call = await hold();
  const offered = (await ok(ann.get(`/calls/${call.id}/pass`))).data.map(({ id }) => id);
  expect(offered.sort()).toEqual([ben.person.id, cy.person.id].sort());
  for (const to of [outsider, ann]) expect((await pass(call, ann, to)).status).toBe(422);
  expect((await pass(call, outsider, ben)).status).toBe(404);
  expect((await world.decide(call, "approve", {}, outsider)).status).toBe(404);

  await ok(take(call, ann));
  expect((await pass(call, cy, ben)).status).toBe(409);
  await ok(pass(call, ann, ben));
  expect(await whoIsNeeded(call)).toEqual([false, true, false]);
  expect((await stateOf(call)).takers).toMatchObject([
    { person: { id: ben.person.id }, passed_by: { id: ann.person.id } },
  ]);
  await ok(pass(call, server.admin, cy));
  expect(await whoIsNeeded(call)).toEqual([false, false, true]);
  const { data } = await ok(server.admin.get(`/audit?resource=${call.id}&action=call.passed`));
  expect(data.map(({ details }) => details.to)).toEqual([ben.person.id, cy.person.id]);
});

test("the dashboard counts a call once, however often its approval is taken back", async () => {
  const figures = async () => {
    const { totals, decision_times } = await ok(server.admin.get("/stats?range=24h"));
    return [totals.decided, decision_times.reduce((sum, { calls }) => sum + calls, 0)];
  };
  const [before] = await figures();
  const call = await hold();
  await world.approve(call, ann);
  await ok(takeBack(call, ann));
  expect(await figures()).toEqual([before, before]);
  await world.approve(call, ben);
  expect(await figures()).toEqual([before + 1, before + 1]);
});

test("taking back frees the limit, ends the remembered approval, and stops what that allowed", async () => {
  const session = await world.openSession();
  const call = await session.submit("spend", { amount: 50 });
  await ok(world.decide(call, "approve", { remember: true }, ann));
  const approved = await world.read(call);
  const allowed = await session.submit("spend", { amount: 50 });
  expect((await stateOf(allowed)).remembered_by.id).toBe(ann.person.id);
  expect((await session.submit("spend", { amount: 1 })).status).toBe("denied");

  expect((await takeBack(call, ben)).status).toBe(409);
  expect(await ok(takeBack(call, ann))).toMatchObject({
    status: "pending",
    decided_at: null,
    expires_at: call.expires_at,
  });
  for (const spent of [approved, allowed]) expect((await world.redeem(spent)).body.code).toBe("revoked");
  expect((await session.submit("spend", { amount: 50 })).status).toBe("pending");
  const whole = await world.approve(await session.submit("spend", { amount: 100 }), ann);
  expect((await world.redeem(whole)).status).toBe(200);
});

test("taking back and redeeming race to exactly one winner", async () => {
  for (let round = 0; round < 10; round++) {
    const call = await world.approve(await hold(), ann);
    const [back, redeemed] = await Promise.all([
      takeBack(call, ann.at(other.url)),
      new Promise((resolve) => setTimeout(resolve, round * 2)).then(() => world.redeem(call)),
    ]);
    const { status } = await world.read(call);
    expect([
      [200, 403, "pending"],
      [409, 200, "redeemed"],
    ]).toContainEqual([back.status, redeemed.status, status]);
  }
});

test("an SDK whose approval is taken back under it waits again, and runs on the next approval", async () => {
  const client = new Countersign({ url: server.url, key: world.app.key });
  const session = await client.openSession({ principal: { id: "user-1" }, intent: "Pay." });
  const held = Promise.withResolvers();
  const wasTakenBack = Promise.withResolvers();
  let loads = 0;
  // Facts are loaded at submit, and again between each approval and its redemption.
  async function facts() {
    if (++loads === 2) wasTakenBack.resolve(await ok(takeBack(await held.promise, ann)));
    return {};
  }
  const tool = vi.fn(() => "paid");
  const running = session.run({ tool: "pay", args: {}, facts, onPending: held.resolve }, tool);
  await world.approve(await held.promise, ann);
  await wasTakenBack.promise;
  expect(tool).not.toHaveBeenCalled();
  await world.approve(await held.promise, ben);
  expect([await running, tool.mock.calls.length]).toEqual(["paid", 1]);
});

test("every replica knows who is looking, and whether the agent still waits", async () => {
  const call = await hold();
  await ok(ben.put(`/calls/${call.id}/viewer`));
  expect(await stateOf(call)).toMatchObject({ viewers: [{ id: ben.person.id }], agent_left_at: null });
  expect((await stateOf(call, ben)).viewers).toEqual([]);
  await ok(ben.delete(`/calls/${call.id}/viewer`));

  await pool.query("UPDATE calls SET created_at = created_at - interval '1 minute' WHERE id = $1", [call.id]);
  await ok(ben.get(`/calls/${call.id}?wait=0.01`));
  expect(await stateOf(call)).toMatchObject({ viewers: [], agent_left_at: expect.any(String) });
  await ok(world.app.get(`/calls/${call.id}?wait=0.01`));
  await storeWaits(server.runtime);
  expect((await stateOf(call)).agent_left_at).toBeNull();
  await pool.query("UPDATE call_waits SET heard_at = heard_at - interval '31 seconds'");
  expect((await stateOf(call)).agent_left_at).not.toBeNull();

  await ok(world.decide(call, "deny", {}, ann));
  await tidyQueue(server.runtime);
  expect((await pool.query("SELECT FROM call_waits WHERE call_id = $1", [call.id])).rows).toEqual([]);
});

test("a waiting call is flagged for as long as the policy refuses it", async () => {
  const call = await hold();
  const { policy } = await ok(server.admin.get("/policy"));
  await ok(server.admin.put("/policy", { ...policy, agents: { "support-bot": { tools: ["wire"] } } }));
  await vi.waitFor(async () => expect((await stateOf(call)).refused).toBe(true));
  await ok(server.admin.put("/policy", policy));
  await vi.waitFor(async () => expect((await stateOf(call)).refused).toBe(false));
});

const move = fc.record({
  name: fc.constantFrom(
    "approve",
    "approve",
    "approve",
    "takeBack",
    "takeBack",
    "take",
    "release",
    "pass",
    "redeem",
  ),
  who: fc.nat(2),
});

test("under any order of moves the queue follows the model, and only the latest confirmation redeems", async () => {
  const property = fc.property(
    fc.constantFrom(1, 2),
    fc.array(move, { minLength: 5, maxLength: 10 }),
    async (quorum, moves) => {
      const call = await hold(quorum === 1 ? "pay" : "wire");
      const [votes, takers, issued] = [new Set<number>(), new Map<number, number>(), []];
      let status = "pending";
      const placesLeft = (but = []) =>
        quorum -
        votes.size -
        [...takers.keys()].filter((one) => !votes.has(one) && !but.includes(one)).length;
      const needs = (who, but = []) =>
        status === "pending" &&
        !votes.has(who) &&
        ((takers.has(who) && !but.includes(who)) || placesLeft(but) > 0);
      for (const { name, who } of moves) {
        const [person, next] = [team[who], (who + 1) % 3];
        const expectDone = async (answer, isDone) => {
          expect([name, Math.min((await answer).status, 400) < 300]).toEqual([name, isDone]);
          return isDone;
        };
        if (
          name === "approve" &&
          (await expectDone(
            world.decide(call, "approve", {}, person),
            status === "pending" && !votes.has(who),
          ))
        ) {
          if (votes.add(who).size === quorum)
            [status, issued[issued.length]] = ["approved", await world.read(call)];
        } else if (
          name === "takeBack" &&
          (await expectDone(takeBack(call, person), status !== "redeemed" && votes.has(who)))
        ) {
          votes.delete(who);
          status = "pending";
        } else if (name === "take" && (await expectDone(take(call, person), needs(who))))
          takers.set(who, who);
        else if (name === "release" && (await expectDone(person.delete(`/calls/${call.id}/take`), true)))
          takers.delete(who);
        else if (name === "pass") {
          const given = [...takers].filter((pair) => pair.includes(who)).map(([taker]) => taker);
          if (await expectDone(pass(call, person, team[next]), needs(next, given))) {
            for (const taker of given) takers.delete(taker);
            takers.set(next, who);
          }
        } else if (name === "redeem") {
          for (const one of issued) {
            if (await expectDone(world.redeem(one), status === "approved" && one === issued.at(-1)))
              status = "redeemed";
          }
        }
        const needed = await whoIsNeeded(call);
        expect(needed).toEqual([0, 1, 2].map((one) => needs(one)));
        expect(needed.includes(true)).toBe(status === "pending");
      }
      expect((await world.read(call)).status).toBe(status);
      expect((await stateOf(call)).approvals).toEqual(
        status === "pending" ? { given: votes.size, needed: quorum } : null,
      );
      for (const stale of issued.slice(0, -1)) expect((await world.redeem(stale)).body.code).toBe("revoked");
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 12 });
});
