import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { emptyFolder, freshEmbedded } from "@/test/support/database";
import { startDurablePglite } from "./durable-pglite";
import { openEmbedded } from "./open-embedded";
import { runUpkeep } from "./upkeep";

afterEach(() => vi.restoreAllMocks());

async function open(storage) {
  onTestFinished(storage.dispose);
  const db = await openEmbedded(storage.dataDir);
  onTestFinished(db.close);
  return db;
}

describe.skipIf(process.env.TEST_DATABASE_URL)("the embedded database", () => {
  test("flushes its log to disk before each commit returns", async () => {
    const storage = await freshEmbedded();
    onTestFinished(storage.dispose);
    // On this thread, where the spy can see it.
    const pglite = await startDurablePglite(path.join(storage.dataDir, "database"));
    onTestFinished(() => pglite.close());
    const logFolder = path.join(storage.dataDir, "database", "pg_wal");
    const logFiles = fs.readdirSync(logFolder).map((name) => fs.statSync(path.join(logFolder, name)).ino);
    const fsync = vi.spyOn(fs, "fsyncSync");
    for (let epoch = 1; epoch <= 20; epoch++) {
      fsync.mockClear();
      await pglite.query("UPDATE control SET epoch = $1", [epoch]);
      expect(fsync.mock.calls.some(([descriptor]) => logFiles.includes(fs.fstatSync(descriptor).ino))).toBe(
        true,
      );
    }
  });

  test("leaves the server's thread free while a query runs", async () => {
    const { pool } = await open(await freshEmbedded());
    const slow = pool.query("SELECT count(*) FROM generate_series(1, 3000000)").then(() => "query");
    expect(await Promise.race([slow, sleep(20, "timer")])).toBe("timer");
    await slow;
  });

  test("keeps no result once it has been read", async () => {
    const { pool } = await open(await freshEmbedded());
    const read = async (megabytes: number) => {
      for (let done = 0; done < megabytes; done++) await pool.query("SELECT repeat(repeat('x', 1024), 1024)");
      return process.memoryUsage.rss() / 2 ** 20;
    };
    const before = await read(100);
    expect((await read(500)) - before).toBeLessThan(250);
  });

  test("rolls back what a discarded client left open, and goes on listening", async () => {
    const db = await open(await freshEmbedded());
    const onMessage = vi.fn();
    await db.listen("news", { onMessage, onGap() {} });
    const client = await db.pool.connect();
    await client.query("BEGIN; UPDATE control SET epoch = 77");
    await expect(client.query("SELECT 1 / $1::int", [0])).rejects.toThrow("division by zero");
    client.release(true);
    expect((await db.pool.query("SELECT epoch FROM control")).rows[0].epoch).not.toBe(77);
    await db.pool.query("NOTIFY news, 'still here'");
    expect(onMessage.mock.calls).toEqual([["still here"]]);
  });

  test("refuses a second opening until the first is closed", async () => {
    const storage = await freshEmbedded();
    const first = await open(storage);
    await expect(openEmbedded(storage.dataDir)).rejects.toThrow(`(process ${process.pid}) is already using`);
    await first.close();
    expect(await (await open(storage)).prisma.control.count()).toBe(1);
  });

  test("starts over after a crash during its first start, in a folder for its owner alone", async () => {
    const storage = await emptyFolder();
    fs.mkdirSync(path.join(storage.dataDir, "database.incomplete"));
    fs.writeFileSync(path.join(storage.dataDir, "database.incomplete", "PG_VERSION"), "18\n");
    expect(await (await open(storage)).prisma.control.count()).toBe(1);
    expect(fs.readdirSync(storage.dataDir).sort()).toEqual(["database", "lock"]);
    expect(fs.statSync(path.join(storage.dataDir, "database")).mode & 0o077).toBe(0);
  });

  test("never writes a new database over a damaged one", async () => {
    const storage = await freshEmbedded();
    fs.rmSync(path.join(storage.dataDir, "database", "PG_VERSION"));
    await expect(open(storage)).rejects.toThrow("restore it from a backup");
  });

  test("says so when it gives up while it starts", async () => {
    const storage = await freshEmbedded();
    const logFolder = path.join(storage.dataDir, "database", "pg_wal");
    for (const name of fs.readdirSync(logFolder).filter((name) => /^[0-9A-F]{24}$/.test(name)))
      fs.rmSync(path.join(logFolder, name));
    await expect(open(storage)).rejects.toThrow("Check the disk's free space");
  });

  test("upkeep reclaims deleted rows and checkpoints a long log", async () => {
    const { pool } = await open(await freshEmbedded());
    await pool.query("CREATE TABLE churn AS SELECT repeat('x', 1000) FROM generate_series(1, 40000)");
    await pool.query("DELETE FROM churn; SELECT pg_stat_force_next_flush()");
    await runUpkeep(pool);
    const { rows } = await pool.query(`
      SELECT pg_relation_size('churn')::int AS size, (pg_current_wal_insert_lsn() - redo_lsn)::int AS replay
      FROM pg_control_checkpoint()`);
    expect(rows[0].size).toBe(0);
    expect(rows[0].replay).toBeLessThan(1_000_000);
  });
});
