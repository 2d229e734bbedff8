import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startPostgresCluster } from "@/scripts/lib/postgres-cluster";
import { ok } from "./support/client";
import { freshStorage, runSql } from "./support/database";
import { serveWorld } from "./support/serve-world";
import { ON_POSTGRES, startServer } from "./support/server";
import { createWorld } from "./support/world";

const { server, world } = await serveWorld();
const { pool } = server.runtime.db;

async function healthBecomes(url: string, status: number, detail?: RegExp) {
  await vi.waitFor(async () => {
    const answer = await fetch(`${url}/api/health`);
    const body = await answer.json();
    expect(answer.status).toBe(status);
    if (detail) expect(body.detail).toMatch(detail);
  }, 15_000);
}

const submit = ({ agent, path }, args = {}) => agent.post(`${path}/calls`, { tool: "read_email", args });
const refusedAs = (cause: RegExp) => ({
  status: 503,
  body: { code: "unavailable", detail: expect.stringMatching(cause) },
});
const STOP = { engaged: true, reason: "Trouble", scope: { tool: "write_note" } };

/** On PostgreSQL as a host does it: for new connections, after ending those that are open. */
async function setReadOnly(state: "on" | "off") {
  if (!ON_POSTGRES) return pool.query(`SET default_transaction_read_only = ${state}`);
  const name = new URL(server.runtime.settings.databaseUrl).pathname.slice(1);
  const run = (sql: string) => runSql(process.env.TEST_DATABASE_URL, sql);
  await run(`ALTER DATABASE ${name} SET default_transaction_read_only = ${state}`);
  if (state === "on")
    await run(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '${name}'`);
}

test("a read-only database is unhealthy and still readable, and every write works once it is writable", async () => {
  const session = await world.openSession();
  await setReadOnly("on");
  onTestFinished(async () => void (await setReadOnly("off")));
  await healthBecomes(server.url, 503, /read-only/);
  expect(await submit(session)).toMatchObject(refusedAs(/read-only/));
  expect(await world.admin.put("/kill-switch", STOP)).toMatchObject(refusedAs(/read-only/));
  await Promise.all(Array.from({ length: 10 }, () => ok(world.admin.get("/calls"))));
  await setReadOnly("off");
  await healthBecomes(server.url, 200);
  await Promise.all(Array.from({ length: 10 }, () => world.openSession()));
  await ok(submit(session));
});

test("a quota that refuses only new rows is unhealthy from the first refusal", async () => {
  const session = await world.openSession();
  await pool.query(`
    CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
    CREATE TRIGGER no_room BEFORE INSERT ON calls FOR EACH ROW EXECUTE FUNCTION no_room()`);
  expect(await submit(session)).toMatchObject({ status: 503 });
  expect((await fetch(`${server.url}/api/health`)).status).toBe(503);
  await healthBecomes(server.url, 503, /disk is full/);
  await pool.query("DROP FUNCTION no_room CASCADE");
  await healthBecomes(server.url, 200);
});

test("a crowd that asks for health shares one write a second, and stores nothing", async () => {
  const counts = async () => {
    const { rows } = await pool.query(
      "SELECT xmin::text AS version, epoch, (SELECT count(*) FROM audit_events) AS events FROM control",
    );
    return rows[0];
  };
  const [startedAt, seen] = [performance.now(), [await counts()]];
  for (let round = 0; round < 20; round++) {
    await Promise.all(Array.from({ length: 10 }, () => healthBecomes(server.url, 200)));
    seen.push(await counts());
  }
  const writes = new Set(seen.map(({ version }) => version)).size - 1;
  expect(writes).toBeLessThanOrEqual(1 + (performance.now() - startedAt) / 1000);
  expect(new Set(seen.map(({ epoch, events }) => `${epoch} ${events}`)).size).toBe(1);
});

/** A server whose tables are on `disk`. */
async function serveFrom(disk: string) {
  if (!ON_POSTGRES) {
    const storage = await freshStorage();
    cpSync(storage.dataDir, disk, { recursive: true });
    await storage.dispose();
    return startServer({ COUNTERSIGN_DATA_DIR: disk });
  }
  // A full disk fails the checkpoints of a whole cluster, so other tests must not share this one.
  const cluster = await startPostgresCluster();
  onTestFinished(cluster.dispose);
  spawnSync("chown", ["postgres", disk]);
  chmodSync(disk, 0o700);
  await runSql(cluster.url, `CREATE TABLESPACE small LOCATION '${disk}'`);
  await runSql(cluster.url, "CREATE DATABASE small TABLESPACE small");
  return startServer({ DATABASE_URL: new URL("/small", cluster.url).href });
}

test("a disk that is really full is unhealthy before any submit fails, until there is room", async ({
  skip,
}) => {
  const disk = mkdtempSync(path.join(tmpdir(), "countersign-disk-"));
  onTestFinished(() => {
    spawnSync("umount", ["--lazy", disk]);
    rmSync(disk, { recursive: true });
  });
  skip(spawnSync("mount", ["-t", "tmpfs", "-o", "size=96m", "tmpfs", disk]).status !== 0, "may not mount");
  const small = await serveFrom(disk);
  onTestFinished(small.stop);
  const session = await (await createWorld(small.admin)).openSession();
  await ok(submit(session));
  await healthBecomes(small.url, 200);

  const filler = path.join(disk, "filler");
  expect(() => writeFileSync(filler, Buffer.alloc(96 * 2 ** 20))).toThrow("ENOSPC");
  await healthBecomes(small.url, 503, /disk is full/);
  const text = Array.from({ length: 2000 }, () => crypto.randomUUID()).join(" ");
  expect(await submit(session, { text })).toMatchObject(refusedAs(/disk is full/));
  // The first switch needs its table's first page.
  expect(await small.admin.put("/kill-switch", STOP)).toMatchObject(refusedAs(/disk is full/));
  expect((await ok(small.admin.get("/kill-switch"))).engaged).toBe(false);

  rmSync(filler);
  await healthBecomes(small.url, 200);
  await ok(submit(session, { text }));
  await ok(small.admin.put("/kill-switch", STOP));
});
