import { describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "@/scripts/lib/free-port";
import { freshStorage, runSql } from "@/test/support/database";
import { startRelay } from "@/test/support/relay";
import { isUnavailable } from "../is-unavailable";
import { openPostgres } from "./open-postgres";

async function openThroughRelay() {
  const storage = await freshStorage();
  onTestFinished(storage.dispose);
  const { url, start, stop, freeze } = await startRelay(storage.databaseUrl);
  const db = await openPostgres(url);
  onTestFinished(db.close);
  const heard: string[] = [];
  await db.listen("news", { onMessage: (payload) => heard.push(payload), onGap: () => heard.push("gap") });
  async function expectListeningAgain() {
    await vi.waitFor(() => expect(heard).toContain("gap"), 10_000);
    await runSql(storage.databaseUrl, "NOTIFY news, 'back'");
    await vi.waitFor(() => expect(heard).toContain("back"));
  }
  return { db, start, stop, freeze, expectListeningAgain };
}

function everyKindOfQuery(db) {
  return [
    db.pool.query("SELECT 1"),
    db.prisma.control.count(),
    db.prisma.$queryRaw`SELECT 1`,
    db.prisma.$transaction((tx) => tx.control.count()),
  ].map((query) =>
    query.then(
      () => "answered",
      (error) => (isUnavailable(error) ? "unavailable" : error),
    ),
  );
}

const all = (value: string) => Array(4).fill(value);

describe.runIf(process.env.TEST_DATABASE_URL)("PostgreSQL", () => {
  test("a stopped server is unavailable, and is used again once it is back", async () => {
    const { db, start, stop, expectListeningAgain } = await openThroughRelay();
    await Promise.all(everyKindOfQuery(db));
    stop();
    expect(await Promise.all(everyKindOfQuery(db))).toEqual(all("unavailable"));
    expect(await Promise.all(everyKindOfQuery(db))).toEqual(all("unavailable"));
    await start();
    expect(await Promise.all(everyKindOfQuery(db))).toEqual(all("answered"));
    await expectListeningAgain();
  });

  test("a frozen server is unavailable, and the transaction that it interrupted is gone", async () => {
    const { db, freeze, expectListeningAgain } = await openThroughRelay();
    await Promise.all(everyKindOfQuery(db));
    const interrupted = db.prisma.$transaction(async (tx) => {
      await tx.control.update({ where: { id: 1 }, data: { epoch: 7 } });
      freeze(true);
      await tx.control.count();
    });
    expect(await interrupted.catch(isUnavailable)).toBe(true);
    expect(await Promise.all(everyKindOfQuery(db))).toEqual(all("unavailable"));
    freeze(false);
    const reads = await Promise.all(Array.from({ length: 10 }, () => db.prisma.control.findFirstOrThrow()));
    expect(reads.map((row) => row.epoch)).toEqual(Array(10).fill(0));
    await expectListeningAgain();
  });

  test("a statement that takes too long is unavailable, and the server's laxer defaults are overridden", async () => {
    const storage = await freshStorage();
    onTestFinished(storage.dispose);
    const alter = `ALTER DATABASE ${new URL(storage.databaseUrl).pathname.slice(1)} SET`;
    await runSql(storage.databaseUrl, `${alter} synchronous_commit = off; ${alter} timezone = 'Asia/Seoul'`);
    const db = await openPostgres(storage.databaseUrl);
    onTestFinished(db.close);
    expect((await db.pool.query("SHOW synchronous_commit")).rows).toEqual([{ synchronous_commit: "on" }]);
    expect(await db.prisma.$queryRaw`SELECT to_timestamp(0) AS at`).toEqual([{ at: new Date(0) }]);
    expect(await db.prisma.$executeRaw`SELECT pg_sleep(30)`.catch(isUnavailable)).toBe(true);
  });
});

test("a server that is not there is reported without the password", async () => {
  const error = await openPostgres(`postgresql://app:hunter2@127.0.0.1:${await freePort()}/app`).catch(
    (e) => e,
  );
  expect(error.message).toMatch(/DATABASE_URL.*ECONNREFUSED/);
  expect(error.message).not.toContain("hunter2");
});
