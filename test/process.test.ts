import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { backup } from "@/lib/server/commands/admin-backup";
import { freePort } from "@/scripts/lib/free-port";
import { Client, ok } from "./support/client";
import { emptyFolder, freshStorage } from "./support/database";
import { type ServerProcess, signInWithPassword, spawnServer } from "./support/process";
import { startRelay } from "./support/relay";

async function newStorage(make = freshStorage) {
  const storage = await make();
  onTestFinished(storage.dispose);
  return storage;
}

async function launch(storage, env = {}) {
  const server = await spawnServer(storage, env);
  onTestFinished(async () => {
    await server.stop("SIGKILL");
  });
  return server;
}

async function start(storage, env = {}) {
  const server = await launch(storage, env);
  await server.ready();
  return server;
}

/** A signed-in admin, and an agent with two tools that wait for a person. */
async function setUp({ url }: ServerProcess) {
  const admin = Client.cookie(url, await signInWithPassword(url));
  await admin.put("/policy", {
    tools: { save: { effect: "write" }, erase: { effect: "write" } },
    agents: { bot: { tools: ["save", "erase"] } },
  });
  const { key } = await ok(admin.post("/keys", { kind: "app", name: "host", agent: "bot" }));
  const app = Client.bearer(url, key);
  const session = await ok(app.post("/sessions", { principal: { id: "u1" }, intent: "Save my notes" }));
  const submit = async (tool: string, note: string) =>
    await ok(app.post(`/sessions/${session.id}/calls`, { tool, args: { note } }));
  const read = async ({ id }) => await ok(app.get(`/calls/${id}`));
  async function approve(call) {
    await admin.post(`/calls/${call.id}/decision`, { decision: "approve", args_digest: call.args_digest });
    return read(call);
  }
  const redeem = ({ confirmation_id, tool, args }) =>
    app.post("/confirmations/redeem", { confirmation_id, tool, args });
  return { admin, app, submit, read, approve, redeem };
}

test("after kill -9, calls and an engaged kill switch are as they were", async () => {
  const storage = await newStorage();
  const first = await start(storage);
  const { admin, submit, read, approve, redeem } = await setUp(first);
  const pending = await submit("save", "pending");
  const approved = await approve(await submit("save", "approved"));
  const redeemed = await approve(await submit("save", "redeemed"));
  const killed = await approve(await submit("erase", "killed"));
  expect((await redeem(redeemed)).status).toBe(200);
  await admin.put("/kill-switch", { engaged: true, scope: { tool: "erase" }, reason: "drill" });
  const readAll = () => Promise.all([pending, approved, redeemed, killed].map(read));
  const before = await readAll();
  expect(before.map((call) => call.status)).toEqual(["pending", "approved", "redeemed", "cancelled"]);

  await first.stop("SIGKILL");
  await start(storage, { PORT: String(first.port) });

  expect(await readAll()).toEqual(before);
  expect((await submit("erase", "again")).decision).toBe("DENY_KILL_SWITCH");
  expect((await redeem(killed)).body.code).toBe("killed");
  expect((await redeem(redeemed)).body.code).toBe("already_used");
  expect((await redeem(approved)).status).toBe(200);
  expect((await redeem(approved)).body.code).toBe("already_used");
  expect((await redeem(await approve(pending))).status).toBe(200);
});

test("every submit that was answered survives a kill -9 in the middle of a burst", async () => {
  const storage = await newStorage();
  const first = await start(storage);
  const { submit, read } = await setUp(first);
  const answered = [];
  await Promise.allSettled(
    Array.from({ length: 8 }, async (_, worker) => {
      for (let index = 0; index < 12; index++) {
        answered.push(await submit("save", `${worker}-${index}`));
        if (answered.length === 40) first.child.kill("SIGKILL");
      }
    }),
  );
  await first.exited;
  await start(storage, { PORT: String(first.port) });
  expect((await Promise.all(answered.map(read))).map((call) => call.status)).toEqual(
    answered.map(() => "pending"),
  );
});

test("SIGTERM answers a long poll and exits cleanly", async () => {
  const server = await start(await newStorage());
  const { app, submit } = await setUp(server);
  const poll = app.get(`/calls/${(await submit("save", "waiting")).id}?wait=60`);
  await sleep(500);
  expect(await server.stop()).toBe(0);
  expect(await poll).toMatchObject({ status: 200, body: { status: "pending" } });
});

test.skipIf(process.env.TEST_DATABASE_URL)(
  "a port in use, or a bad setting, is explained without a stack",
  async () => {
    const first = await start(await newStorage());
    const storage = await newStorage();
    for (const [env, message] of [
      [{ PORT: String(first.port) }, `Port ${first.port} on 127.0.0.1 is already in use`],
      [{ COUNTERSIGN_RATE_LIMIT: "lots" }, "COUNTERSIGN_RATE_LIMIT: must be a whole number"],
    ]) {
      const refused = await launch(storage, env);
      expect(await refused.exited).toBe(1);
      expect(refused.output()).toContain(message);
      expect(refused.output()).not.toMatch(/^\s+at /m);
    }
  },
);

test.runIf(process.env.TEST_DATABASE_URL)(
  "pages answer 503 and name the database while it is away",
  async () => {
    const storage = await newStorage();
    const relay = await startRelay(storage.databaseUrl);
    const server = await start({ ...storage, databaseUrl: relay.url });
    const headers = { cookie: await signInWithPassword(server.url) };
    const open = (page: string, method = "GET") => fetch(server.url + page, { method, headers });
    await relay.stop();
    for (const answer of [
      await open("/dashboard"),
      await open("/sign-in"),
      await open("/api/auth/signout", "POST"),
    ]) {
      expect([answer.status, answer.headers.get("retry-after")]).toEqual([503, "1"]);
      expect(await answer.text()).toContain("The database does not answer");
    }
    // Background work that meets the outage logs the error's name, which is fine. The pages must not.
    const retries = /^\{"level":"warn".*failed and will (run|be tried) again"\}$/gm;
    expect(server.output().replace(retries, "")).not.toContain("Prisma");
    await relay.start();
    await vi.waitFor(async () => expect((await open("/dashboard")).status).toBe(200), 15_000);
  },
);

describe.skipIf(process.env.TEST_DATABASE_URL)("on the embedded database", () => {
  test("a second server on the same folder refuses and says why, even while the first is stopped", async () => {
    const storage = await newStorage();
    const first = await start(storage);
    first.child.kill("SIGSTOP");
    const second = await launch(storage);
    expect(await second.exited).toBe(1);
    expect(second.output()).toContain(`(process ${first.child.pid}) is already using ${storage.dataDir}`);
    first.child.kill("SIGCONT");
    expect((await (await setUp(first)).submit("save", "still here")).status).toBe("pending");
  });

  test("no secret is generated, or backed up as the right one, beside data that has another", async () => {
    const storage = await newStorage();
    await (await start(storage, { COUNTERSIGN_SECRET: "given".repeat(8) })).stop();
    const [secret, file] = [path.join(storage.dataDir, "secret"), path.join(storage.dataDir, "backup.gz")];
    const without = await launch(storage);
    expect([await without.exited, existsSync(secret)]).toEqual([1, false]);
    expect(without.output()).toContain("Set COUNTERSIGN_SECRET");
    writeFileSync(secret, "other".repeat(8));
    await expect(backup(file, { COUNTERSIGN_DATA_DIR: storage.dataDir })).rejects.toThrow("another secret");
    expect(existsSync(file)).toBe(false);
  });

  test("plain `next start` opens it too", async () => {
    const { dataDir } = await newStorage();
    const port = String(await freePort());
    const next = spawn(
      process.execPath,
      ["node_modules/next/dist/bin/next", "start", "-H", "127.0.0.1", "-p", port],
      {
        env: { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1", COUNTERSIGN_DATA_DIR: dataDir },
        stdio: "ignore",
      },
    );
    onTestFinished(async () => void (await Promise.all([once(next, "exit"), next.kill("SIGKILL")])));
    const answer = await vi.waitFor(() => fetch(`http://127.0.0.1:${port}/api/health`), 50_000);
    expect(answer.status).toBe(200);
  });

  test("a kill -9 during the very first start leaves a folder that starts", async () => {
    const storage = await newStorage(emptyFolder);
    const first = await launch(storage);
    const halfWritten = path.join(storage.dataDir, "database.incomplete", "base");
    await vi.waitUntil(() => existsSync(halfWritten), { timeout: 40_000, interval: 5 });
    await first.stop("SIGKILL");
    const { submit } = await setUp(await start(storage));
    expect((await submit("save", "first")).status).toBe("pending");
  });
});
