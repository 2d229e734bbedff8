import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MOVES } from "@/lib/core/calls/life-cycle";
import { CallStatus } from "@/lib/core/schema/call";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld();

/** For each move, the states that it changes and what they become. Any other state stays. */
const MODEL: Record<string, Record<string, string>> = {
  approve: { pending: "approved" },
  deny: { pending: "denied" },
  redeem: { approved: "redeemed" },
  redeemOtherArgs: {},
  withdraw: { pending: "cancelled", approved: "cancelled" },
  kill: { pending: "cancelled", approved: "cancelled" },
  end: { pending: "cancelled", approved: "cancelled" },
};
const move = fc.constantFrom("approve", "redeem", "redeem", ...Object.keys(MODEL));

test("under any order of moves a call follows the model, and runs at most once", async () => {
  const property = fc.property(
    fc.boolean(),
    fc.array(move, { minLength: 3, maxLength: 7 }),
    async (held, moves) => {
      const session = await world.openSession();
      const call = await session.submit(held ? "write_note" : "read_email", { n: 1 });
      call.confirmation_id ??= "none yet";
      const play = {
        approve: () => world.decide(call, "approve"),
        deny: () => world.decide(call, "deny"),
        redeem: () => world.redeem(call),
        redeemOtherArgs: () => world.redeem(call, { args: { n: 2 } }),
        withdraw: () => session.agent.delete(`/calls/${call.id}`),
        end: () => world.app.delete(session.path),
        async kill() {
          await ok(world.admin.put("/kill-switch", { engaged: true }));
          return world.admin.put("/kill-switch", { engaged: false });
        },
      };
      let state = held ? "pending" : "approved";
      for (const name of moves) {
        const next = MODEL[name]?.[state];
        const { status } = await play[name as keyof typeof play]();
        expect(status).toBeLessThan(500);
        if (/^(approve|deny|redeem)/.test(name)) expect(status === 200).toBe(next !== undefined);
        state = next ?? state;
        const seen = await world.read(call);
        expect([seen.status, seen.confirmation_id !== null]).toEqual([state, state === "approved"]);
        call.confirmation_id = seen.confirmation_id ?? call.confirmation_id;
      }
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 40 });
});

test("the database allows the moves of the table, and no others", async () => {
  const { pool } = server.runtime.db;
  const { id } = await (await world.openSession()).submit("write_note", {});
  const isTaken = async (from: object, change: string) => {
    const copy = crypto.randomUUID();
    const insert =
      "INSERT INTO calls SELECT copy.* FROM calls c, jsonb_populate_record(c, $1::text::jsonb) copy WHERE c.id = $2";
    const tried = pool
      .query(insert, [JSON.stringify({ ...from, id: copy }), id])
      .then(() => pool.query(`UPDATE calls SET ${change} WHERE id = $1`, [copy]));
    return tried.then(
      () => true,
      (error) => (error.code === "23514" ? false : Promise.reject(error)),
    );
  };
  for (const from of CallStatus.options) {
    for (const to of CallStatus.options) {
      const isMove = Object.values(MOVES).some((move) => move.to === to && move.from.includes(from));
      const takeBacks = from === "approved" && to === "pending" ? 1 : null;
      expect([
        from,
        to,
        await isTaken({ status: from }, `status = '${to}', take_backs = ${takeBacks}`),
      ]).toEqual([from, to, isMove || from === to]);
    }
    expect(await isTaken({ status: from }, "args_digest = 'other'")).toBe(MOVES.edit.from.includes(from));
    expect(await isTaken({ status: from, decision: "DENY_DATA" }, "comment = ''")).toBe(from === "denied");
  }
  expect(await isTaken({ status: "approved" }, "decision = 'ALLOW'")).toBe(false);
  // A call waits again only as its confirmation ends, and nothing revives that confirmation.
  expect(await isTaken({ status: "approved" }, "status = 'pending'")).toBe(false);
  expect(await isTaken({ status: "approved", decision: "ALLOW" }, "status = 'pending', take_backs = 1")).toBe(
    false,
  );
  expect(await isTaken({ status: "approved", take_backs: 1 }, "take_backs = NULL")).toBe(false);
});
