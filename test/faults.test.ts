import { expect, test } from "vitest";
import { check } from "@/faults/check";
import { FAULT_KINDS, only } from "@/faults/history";
import { planFaults } from "@/faults/plan";
import { READS } from "@/faults/policy";
import { figuresOf } from "@/faults/report";
import { runFaults } from "@/faults/run";
import { runSql } from "./support/database";

const onPostgres = Boolean(process.env.TEST_DATABASE_URL);

/** A cut-off revocation kills a replica too, and each start takes time. */
const without = ["sigkill"] as const;

/** As many faults as these rounds hold. */
function optionsFor(database: "embedded" | "postgres", rounds: number) {
  const faults = planFaults(1, 100, database, without).slice(0, rounds).flat().length;
  return { seed: 1, faults, database, without };
}

function expectSoundAndBusy(history, kinds: readonly string[]) {
  expect(check(history)).toEqual([]);
  expect(new Set(history.faults.map(({ kind }) => kind))).toEqual(
    new Set(kinds.filter((kind) => !without.includes(kind))),
  );
  const figures = figuresOf(history);
  expect(figures["calls redeemed"]).toBeGreaterThan(5);
  expect(figures["redemptions refused"]).toBeGreaterThan(5);
  expect(figures["tries in a revoked session"]).toBeGreaterThan(0);
}

test.runIf(!onPostgres)(
  "the embedded database keeps its promises through kill -9",
  { timeout: 180_000 },
  async () => {
    const history = await runFaults(optionsFor("embedded", 2), (run) => run.history());
    expectSoundAndBusy(history, [
      "cut-revocation",
      "sigterm",
      "kill-switch",
      "policy",
      "clock-back",
      "clock-forward",
    ]);
  },
);

test.runIf(onPostgres)(
  "two replicas keep their promises through every kind of fault, and planted damage is found",
  { timeout: 180_000 },
  () =>
    runFaults(optionsFor("postgres", 2), async (run) => {
      const history = await run.history();
      expectSoundAndBusy(history, FAULT_KINDS);
      expect(figuresOf(history)["answered 503"]).toBeGreaterThan(0);

      // Calls that an executor redeemed, whose confirmations the suite therefore holds and tries again.
      // Nothing but having been spent may stand in their way.
      const demoted = only(history, "demote").map(({ reply }) => reply.id);
      const lasts = (id: string) =>
        history.calls.some((call) => call.id === id && Date.parse(call.expires_at) > Date.now());
      const spent = only(history, "redeem")
        .filter(({ status, tool, crowd }) => status === 200 && READS.includes(tool) && !crowd)
        .filter(
          ({ args, sessionId, callId }) => !args.deadline && !demoted.includes(sessionId) && lasts(callId),
        );
      const reset = spent.find(({ tool }) => tool === "read_mail").callId;
      const deleted = spent.find(({ callId }) => callId !== reset).callId;
      await runSql(
        run.storage.databaseUrl,
        // With triggers on, the database refuses to take a redemption back.
        `SET session_replication_role = replica;
         UPDATE calls SET status = 'approved' WHERE id = '${reset}';
         DELETE FROM calls WHERE id = '${deleted}'`,
      );
      expect(check(await run.history())).toEqual(
        expect.arrayContaining([
          { rule: "redeemed twice", detail: `2 executors were told to run ${reset}.` },
          { rule: "lost call", detail: `Call ${deleted} was acknowledged and is not stored.` },
        ]),
      );
    }),
);
