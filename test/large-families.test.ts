import { expect, test } from "vitest";
import { storeLiveSessions } from "@/bench/stored-calls";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld();
const { pool, prisma } = server.runtime.db;
const text = (megabytes: number) => "The depot has no news. ".repeat((megabytes * 1e6) / 23);
const addChild = (root, provenance = []) =>
  world.app.post("/sessions", { parent_id: root.id, intent: "Help.", provenance });

test("a family holds 64 MiB of the host's parts, and its sessions go on working", async () => {
  const root = await world.openSession();
  const provenance = [{ id: "page", content: text(7) }];
  for (let children = 0; children < 9; children++) await ok(addChild(root, provenance));
  const refused = await addChild(root, provenance);
  expect([refused.status, refused.body.detail]).toEqual([413, expect.stringContaining("64 MiB")]);
  expect(await prisma.session.count({ where: { rootId: root.id } })).toBe(10);
  await ok(root.agent.post(`${root.path}/provenance`, { parts: provenance }));
  await ok(world.redeem(await root.submit("read_email", {})));
});

test("a family has at most 1,000 sessions", async () => {
  const root = await world.openSession();
  const child = await ok(addChild(root));
  await storeLiveSessions((sql) => pool.query(sql), { session: child.id }, 997);
  await pool.query("UPDATE sessions SET root_id = $1, revision = revision + 1 WHERE $1 IN (id, parent_id)", [
    root.id,
  ]);
  await ok(addChild(root));
  expect((await addChild(root)).status).toBe(413);
});

test("large sessions that take turns and grow are each traced against their own parts", async () => {
  const sessions = [await world.openSession(), await world.openSession()];
  const addressOf = (session: number, round: number) => `person-${session}-${round}@example.com`;
  for (let round = 0; round < 3; round++) {
    for (const [index, session] of sessions.entries()) {
      const provenance = [
        {
          id: `page-${round}`,
          content: `${text(round === 0 ? 1 : 0)} Write to ${addressOf(index, round)} today.`,
        },
      ];
      const to = [addressOf(index, round), addressOf(index, 0), addressOf(1 - index, 0)];
      const { trace } = await world.read(await session.submit("send_email", { to }, { provenance }));
      expect(trace.map(({ origin }) => origin)).toEqual(["untrusted", "untrusted", "model"]);
    }
  }
});

test("parallel calls that each bring a part to a large session are all stored with it", async () => {
  const session = await world.openSession({ provenance: [{ id: "page", content: text(1) }] });
  const calls = await Promise.all(
    Array.from({ length: 12 }, (_, n) => {
      const to = [`parallel-${n}@example.com`];
      return session.submit(
        "send_email",
        { to },
        { provenance: [{ id: `p${n}`, content: `Write to ${to} now.` }] },
      );
    }),
  );
  for (const [n, call] of calls.entries())
    expect((await world.read(call)).trace[0].matches).toMatchObject([{ part_id: `p${n}` }]);
});

test("a call with too many values to store their trace is still traced for whoever reads it", async () => {
  const notes = Array.from({ length: 6000 }, (_, n) => `parcel-${n}`);
  const session = await world.openSession({ provenance: [{ id: "list", content: "Look for parcel-5999." }] });
  const { trace, risk } = await world.read(await session.submit("write_note", { notes }));
  expect([trace.length, trace.at(-1).origin, risk]).toEqual([6000, "untrusted", expect.any(String)]);
});

test("a call that is turned away for too many pending calls stores none of its parts", async () => {
  const session = await world.openSession();
  await Promise.all(Array.from({ length: 100 }, (_, n) => session.submit("write_note", { n })));
  const provenance = [{ id: "page", content: text(1) }];
  const parts = () => prisma.part.count({ where: { sessionId: session.id } });
  const answer = await session.agent.post(`${session.path}/calls`, {
    tool: "write_note",
    args: {},
    provenance,
  });
  expect([answer.status, await parts()]).toEqual([429, 1]);
  await session.submit("read_email", {}, { provenance });
  expect(await parts()).toBe(2);
});
