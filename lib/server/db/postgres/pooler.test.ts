import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { freePort } from "@/scripts/lib/free-port";
import { ok } from "@/test/support/client";
import { freshStorage, runSql } from "@/test/support/database";
import { ON_POSTGRES, startServer } from "@/test/support/server";
import { createWorld } from "@/test/support/world";

const PGBOUNCER = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin"]
  .map((folder) => path.join(folder, "pgbouncer"))
  .find((file) => existsSync(file));

/** A new PgBouncer before a new database. */
async function startPooler(onTestFinished, mode: string, size: number) {
  const storage = await freshStorage();
  onTestFinished(storage.dispose);
  const direct = new URL(storage.databaseUrl);
  const port = await freePort();
  const [config, users] = ["pgbouncer.ini", "users"].map((name) => path.join(storage.dataDir, name));
  chmodSync(storage.dataDir, 0o755);
  writeFileSync(users, `"${direct.username}" "${direct.password}"`);
  writeFileSync(
    config,
    `[databases]\n* = host=${direct.hostname} port=${direct.port}\n[pgbouncer]\n` +
      `listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = plain\nauth_file = ${users}\n` +
      `admin_users = ${direct.username}\npool_mode = ${mode}\ndefault_pool_size = ${size}\n`,
  );
  // It refuses to run as root.
  const child = spawn(PGBOUNCER, [...(process.getuid() === 0 ? ["-u", "postgres"] : []), config], {
    stdio: "ignore",
  });
  onTestFinished(() => Promise.all([once(child, "exit"), child.kill("SIGKILL")]));
  const url = Object.assign(new URL(direct), { port }).href;
  const command = (sql: string) => runSql(new URL("/pgbouncer", url).href, sql);
  await vi.waitFor(() => command("SHOW VERSION"), 10_000);
  return { url, direct: direct.href, command };
}

describe.runIf(ON_POSTGRES && PGBOUNCER).concurrent("behind PgBouncer", () => {
  test.for([
    ["transaction", 20, /transaction or statement mode.*pool_mode = session/],
    ["transaction", 1, /transaction or statement mode.*pool_mode = session/],
    ["statement", 20, /transaction or statement mode.*pool_mode = session/],
    ["session", 1, /allow 13 connections for each replica/],
  ] as const)(
    "%s mode with %i connections is refused, and nothing is changed",
    async ([mode, size, why], { onTestFinished }) => {
      const { url, direct } = await startPooler(onTestFinished, mode, size);
      await expect(startServer({ DATABASE_URL: url }).then((server) => server.stop())).rejects.toThrow(why);
      await expect(runSql(direct, "TABLE calls")).rejects.toThrow("does not exist");
    },
  );

  test("session mode wakes another replica, and health tells of a change of mode", async ({
    onTestFinished,
  }) => {
    const { url, command } = await startPooler(onTestFinished, "session", 26);
    const server = await startServer({ DATABASE_URL: url });
    onTestFinished(server.stop);
    const [world, other] = [await createWorld(server.admin), await server.addReplica()];
    const session = await world.openSession();
    const held = await session.submit();
    const woken = vi.spyOn(other.runtime.notices, "deliver");
    const waiting = ok(session.agent.at(other.url).get(`/calls/${held.id}?wait=50`));
    await ok(world.decide(held, "approve"));
    expect((await waiting).status).toBe("approved");
    await vi.waitFor(() => expect(woken).toHaveBeenCalledWith(`calls:${held.id}`), 10_000);

    const health = async () => (await fetch(`${server.url}/api/health`)).json();
    expect(await health()).toEqual({ status: "ok" });
    await command("SET pool_mode = 'transaction'");
    await vi.waitFor(async () => expect((await health()).detail).toMatch("pool_mode = session"), 20_000);
    await command("SET pool_mode = 'session'");
    await vi.waitFor(async () => expect(await health()).toEqual({ status: "ok" }), 20_000);
  });
});
