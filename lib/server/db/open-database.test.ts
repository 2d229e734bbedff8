import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { freshStorage, type Storage } from "@/test/support/database";
import type { Database } from "./database";
import { isUnavailable } from "./is-unavailable";
import { openDatabase } from "./open-database";

let storage: Storage;
let db: Database;

beforeAll(async () => {
  storage = await freshStorage();
  db = await openDatabase(storage);
});
afterAll(async () => {
  await db.close();
  await storage.dispose();
});

const epoch = async () => (await db.prisma.control.findUniqueOrThrow({ where: { id: 1 } })).epoch;
const raiseEpoch = { where: { id: 1 }, data: { epoch: { increment: 1 } } };

test("a new database has its one control row and commits synchronously", async () => {
  expect(await db.prisma.control.findMany()).toMatchObject([{ id: 1, epoch: 0 }]);
  const { rows } = await db.pool.query(
    "SELECT current_setting('fsync') a, current_setting('synchronous_commit') b",
  );
  expect(rows).toEqual([{ a: "on", b: "on" }]);
  expect(process.exitCode).toBeFalsy();
});

test("90 queued transactions each commit or roll back alone, among failing statements", async () => {
  const before = await epoch();
  const results = await Promise.allSettled(
    Array.from({ length: 90 }, (_, index) =>
      index % 3 === 2
        ? db.pool.query("SELECT 1 / $1::int", [0])
        : db.prisma.$transaction(async (tx) => {
            await tx.control.update(raiseEpoch);
            if (index % 3 === 1) await tx.control.create({ data: { id: 1, epoch: 0 } });
          }),
    ),
  );
  expect(results.filter((result) => result.status === "fulfilled")).toHaveLength(30);
  expect(results.filter((result) => result.status === "rejected" && isUnavailable(result.reason))).toEqual(
    [],
  );
  expect(await epoch()).toBe(before + 30);
});

test("a connection discarded inside a transaction leaves nothing behind", async () => {
  const before = await epoch();
  const client = await db.pool.connect();
  await client.query("BEGIN; UPDATE control SET epoch = -1");
  client.release(true);
  expect(await epoch()).toBe(before);
});

test("notifications arrive on their channel, and only once committed", async () => {
  const heard: string[] = [];
  await db.listen("Some channel", {
    onMessage: (payload) => heard.push(payload),
    onGap: () => heard.push("gap"),
  });
  await db.pool.query("BEGIN; SELECT pg_notify('Some channel', 'rolled back'); ROLLBACK");
  await db.pool.query("SELECT pg_notify('other', 'elsewhere')");
  await db.prisma.$transaction((tx) => tx.$executeRaw`SELECT pg_notify('Some channel', '안녕')`);
  await vi.waitFor(() => expect(heard).toEqual(["안녕"]));
});

test("rows and times survive a reopening, and a closed database is unavailable", async () => {
  const row = { id: "key", publicKey: "한글 🙂", createdAt: new Date("2030-06-01T12:34:56.789Z") };
  await db.prisma.signingKey.create({ data: row });
  await db.close();
  expect(await db.prisma.control.count().catch(isUnavailable)).toBe(true);
  db = await openDatabase(storage);
  expect(await db.prisma.signingKey.findMany()).toMatchObject([row]);
  expect((await db.pool.query("SELECT created_at FROM signing_keys")).rows).toEqual([
    { created_at: row.createdAt },
  ]);
});
