import { expect, test } from "vitest";
import { check } from "@/faults/check";
import { only } from "@/faults/history";
import { READS } from "@/faults/policy";
import { figuresOf } from "@/faults/report";
import { runFaults } from "@/faults/run";
import { runSql } from "./support/database";

const onPostgres = Boolean(process.env.TEST_DATABASE_URL);

function expectSoundAndBusy(history, kinds: string[]) {
  expect(check(history)).toEqual([]);
  expect([...new Set(history.faults.map(({ kind }) => kind))].sort()).toEqual(kinds);
  const figures = figuresOf(history);
  expect(figures["calls redeemed"]).toBeGreaterThan(5);
  expect(figures["redemptions refused"]).toBeGreaterThan(5);
}

test.runIf(!onPostgres)(
  "the embedded database keeps its promises through kill -9",
  { timeout: 180_000 },
  async () => {
    const history = await runFaults({ seed: 1, faults: 3, database: "embedded" }, (run) => run.history());
    expectSoundAndBusy(history, ["kill-switch", "sigkill"]);
  },
);

test.runIf(onPostgres)(
  "two replicas keep their promises through every kind of fault, and planted damage is found",
  { timeout: 180_000 },
  () =>
    runFaults({ seed: 1, faults: 8, database: "postgres" }, async (run) => {
      const history = await run.history();
      expectSoundAndBusy(history, [
        "cut-connections",
        "cut-listen",
        "kill-switch",
        "policy",
        "postgres-freeze",
        "postgres-stop",
        "sigkill",
        "sigterm",
      ]);
      expect(figuresOf(history)["answered 503"]).toBeGreaterThan(0);

      // Calls that an executor redeemed, whose confirmations the suite therefore holds and tries again.
      const spent = only(history, "redeem").filter(
        ({ status, tool }) => status === 200 && READS.includes(tool),
      );
      const [reset, deleted] = new Set(spent.map(({ callId }) => callId));
      await runSql(
        run.storage.databaseUrl,
        `UPDATE calls SET status = 'approved' WHERE id = '${reset}';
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
