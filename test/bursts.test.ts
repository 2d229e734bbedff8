// Runs on one database in CI: only on PostgreSQL do shared steps race.
// Requests that arrive together share a commit. Each must still get the answer that it would get alone.

import * as fc from "fast-check";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { countedSubmits } from "@/lib/server/calls/counted-submits";
import { submissions } from "@/lib/server/calls/group-commit";
import { redemptions } from "@/lib/server/calls/redeem";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { ON_POSTGRES } from "./support/server";
import { POLICY } from "./support/world";

const { server, world } = await serveWorld();
const { prisma, pool } = server.runtime.db;

/** Holds back the first `count` items, so that they reach the batcher in one turn of the event loop. */
function gather(batcher, count: number, meanwhile = async () => {}) {
  const add = batcher.add.bind(batcher);
  let release: () => void;
  const all = new Promise<void>((resolve) => (release = resolve)).then(meanwhile);
  let arrived = 0;
  const spy = vi.spyOn(batcher, "add").mockImplementation((item) => {
    if (++arrived === count) release();
    return all.then(() => add(item));
  });
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test("each submit of a burst is stored with its own arguments and parts", async () => {
  const sessions = await Promise.all([1, 2, 3, 4, 5].map(() => world.openSession()));
  const texts = ["one\ntwo", "", '\\n"\u0000', "\r\n\u2028😀", "x".repeat(70_000)];
  const partsOf = (n: number) =>
    texts.slice(0, n).map((content, id) => ({ id: `p${id}`, content: content + n }));
  // The second was judged against a family that has changed since, and is left out of the shared statement.
  gather(submissions(server.runtime), 5, async () => {
    await ok(world.app.post(`${sessions[1].path}/turns`, { intent: "Another thing." }));
  });
  const calls = await Promise.all(
    sessions.map((session, n) =>
      session.submit("read_email", { text: texts[n] }, { provenance: partsOf(n) }),
    ),
  );
  for (const [n, call] of calls.entries()) {
    expect((await world.read(call)).args).toEqual({ text: texts[n] });
    const rows = await prisma.part.findMany({
      where: { sessionId: sessions[n].id },
      orderBy: { ref: "asc" },
    });
    const parts = rows.map((row) => JSON.parse(row.partJson)).filter(({ id }) => !id.startsWith("intent"));
    expect(parts).toMatchObject(partsOf(n));
  }
});

test("each redemption of a burst gets its own answer, audited under its own key", async () => {
  const lapsing = await world.newKey({ kind: "executor", tools: ["read_email"] });
  const session = await world.openSession();
  const allowed = (n: number) => session.submit("read_email", { n });
  const older = await allowed(0);
  await ok(world.admin.put("/policy", { ...POLICY, egress: { allow: [] } }));
  const [twice, altered, withdrawn, unspent, byHost] = await Promise.all([1, 2, 3, 4, 5].map(allowed));
  await ok(session.agent.delete(`/calls/${withdrawn.id}`));

  gather(
    redemptions(server.runtime),
    8,
    async () => void (await ok(world.admin.delete(`/keys/${lapsing.id}`))),
  );
  const answers = await Promise.all([
    world.redeem(twice),
    world.redeem(twice),
    world.redeem(older),
    world.redeem(altered, { args: twice.args }),
    world.redeem(withdrawn),
    world.redeem(unspent, { confirmation_id: `${unspent.confirmation_id}A` }),
    world.redeem(unspent, {}, lapsing),
    world.redeem(byHost, {}, world.app),
  ]);
  const [first, second, ...rest] = answers.map(({ body }) => body.code ?? body.args.n);
  expect([first, second].sort()).toEqual([1, "already_used"]);
  expect(rest).toEqual([0, "mismatch", "revoked", "invalid", "unauthenticated", 5]);

  const events = await prisma.auditEvent.findMany({
    where: { action: "confirmation.redeemed", sessionId: session.id },
  });
  expect(events.map((event) => [event.resourceId, event.actorId]).sort()).toEqual(
    [
      [twice.id, world.executor.id],
      [older.id, world.executor.id],
      [byHost.id, world.app.id],
    ].sort(),
  );
  for (const call of [altered, unspent]) await ok(world.redeem(call));
});

test.runIf(ON_POSTGRES)(
  "a redemption that waits for its row holds up no other, and sees what the holder did",
  async () => {
    const session = await world.openSession();
    const [locked, free] = [
      await session.submit("read_email", { n: 1 }),
      await session.submit("read_email", { n: 2 }),
    ];
    const holder = await pool.connect();
    onTestFinished(() => holder.release(true));
    await holder.query(`BEGIN; UPDATE calls SET status = 'cancelled' WHERE id = '${locked.id}'`);
    gather(redemptions(server.runtime), 2);
    const waiting = world.redeem(locked);
    await ok(world.redeem(free));
    await holder.query("COMMIT");
    expect((await waiting).body.code).toBe("revoked");
  },
);

describe("a burst under a limit", () => {
  // biome-ignore lint/suspicious/noThenProperty: a field of the policy
  const limits = [{ id: "spend", tools: ["read_email"], sum: "/amount", window: 60, max: 10, then: "deny" }];
  const newPrincipal = () => ({ principal: { id: crypto.randomUUID() } });
  beforeAll(() => ok(world.admin.put("/policy", { ...POLICY, limits })));

  test("is judged as its calls would be one by one, in the order of their ids", () =>
    fc.assert(
      fc.property(
        fc.array(fc.record({ session: fc.nat(2), amount: fc.nat(7), brings: fc.boolean() }), {
          minLength: 2,
          maxLength: 8,
        }),
        async (burst) => {
          const [shared, own] = [newPrincipal(), newPrincipal()];
          const sessions = await Promise.all(
            [shared, shared, own].map((fields) => world.openSession(fields)),
          );
          const spy = gather(countedSubmits(server.runtime), burst.length);
          const calls = await Promise.all(
            burst.map(({ session, amount, brings }, n) =>
              sessions[session].submit(
                "read_email",
                { amount },
                { provenance: brings ? [{ id: `p${n}`, content: "x" }] : [] },
              ),
            ),
          );
          spy.mockRestore();
          const spent = new Map<string, number>();
          for (const { principal_id, args, decision } of calls.sort((a, b) => (a.id < b.id ? -1 : 1))) {
            const after = (spent.get(principal_id) ?? 0) + args.amount;
            expect(decision).toBe(after <= 10 ? "ALLOW" : "DENY_POLICY");
            if (after <= 10) spent.set(principal_id, after);
          }
        },
      ),
      { seed: 1, numRuns: 25 },
    ));

  test("does not count a retry against the calls beside it", async () => {
    const { agent, path } = await world.openSession(newPrincipal());
    const submit = (amount: number, key: string) =>
      ok(agent.post(`${path}/calls`, { tool: "read_email", args: { amount } }, { "idempotency-key": key }));
    const first = await submit(4, "first");
    const spy = gather(countedSubmits(server.runtime), 2);
    const retried = submit(4, "first");
    await vi.waitFor(() => expect(spy).toHaveBeenCalled());
    expect((await submit(6, "second")).decision).toBe("ALLOW");
    expect((await retried).id).toBe(first.id);
    expect((await submit(1, "third")).decision).toBe("DENY_POLICY");
  });
});
