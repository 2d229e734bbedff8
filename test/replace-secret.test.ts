import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { createLocalJWKSet, decodeJwt, decodeProtectedHeader } from "jose";
import { decode, encode } from "next-auth/jwt";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { digest, eventLine, packHashes, sealLine } from "@/lib/core/audit/seal-format";
import { openSeal, verifyChain } from "@/lib/core/audit/verify-chain";
import { sealEvents } from "@/lib/server/audit/seal-events";
import { cookieSecret } from "@/lib/server/auth/person-from-cookies";
import { backup, restore } from "@/lib/server/commands/admin-backup";
import { replaceSecret } from "@/lib/server/commands/admin-replace-secret";
import { withStore } from "@/lib/server/db/with-store";
import { signSeal } from "@/lib/server/signing/audit-key";
import { signClaims } from "@/lib/server/signing/signer";
import { packageRoot } from "@/lib/shared/package-root";
import { Client, ok } from "./support/client";
import { emptyStorage, freshStorage } from "./support/database";
import { environmentOf, SAMPLE_SECRET as OLD } from "./support/sample-store";
import { ON_POSTGRES, startServer, type TestServer } from "./support/server";
import { startSlackMock } from "./support/slack-mock";
import { createWorld } from "./support/world";

const NEW = "the secret that takes the leaked one's place 9876";
const printed = vi.spyOn(console, "log").mockImplementation(() => {});

async function store(make = freshStorage) {
  const storage = await make();
  onTestFinished(storage.dispose);
  return { ...storage, env: environmentOf(storage) };
}

async function serve(env: Record<string, string>) {
  const server = await startServer(env);
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= server.stop());
  onTestFinished(stop);
  return { ...server, stop };
}

/** Waits until all that has happened is sealed. */
function exportLog({ admin, runtime }: TestServer): Promise<string[]> {
  return vi.waitFor(async () => {
    await sealEvents(runtime);
    const { checkpoint, last_event_id } = await ok(admin.get("/audit/status"));
    expect(checkpoint.last_id).toBe(last_event_id);
    return (await ok(admin.get("/audit/chain"))).trim().split("\n");
  }, 10_000);
}

test("nothing made with a replaced secret counts, and all that was stored still works", async () => {
  const slack = await startSlackMock("xoxb-for-tests-only");
  const received = [];
  const receiver = createServer(async (request, response) => {
    received.push({ body: await text(request), headers: request.headers });
    response.end();
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  onTestFinished(() => void [slack.stop(), receiver.close().closeAllConnections()]);

  const { env: stored } = await store();
  const env = { ...stored, SLACK_API_URL: slack.apiUrl };
  const before = await serve(env);
  const world = await createWorld(before.admin);
  const session = await world.openSession();
  const call = await world.approve(await session.submit());
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/in`;
  const hook = await ok(before.admin.post("/notifications/webhooks", { url, events: ["call.held"] }));
  await ok(before.admin.put("/notifications/slack", { token: "xoxb-for-tests-only", default_channel: "#a" }));
  const earlier = await exportLog(before);
  const { checkpoint } = await ok(before.admin.get("/audit/status"));
  if (!ON_POSTGRES) await before.stop();

  const command = [path.join(packageRoot(), "dist", "countersign.js"), "admin", "replace-secret"];
  const { stdout } = await promisify(execFile)(process.execPath, command, {
    env: { ...env, NODE_ENV: "production", COUNTERSIGN_NEW_SECRET: NEW },
  });
  expect(stdout).toMatch(/Slack credential still works.*webhook to http:\S+ still works/s);
  expect(stdout).not.toContain(NEW);

  const after = await serve({ ...env, COUNTERSIGN_SECRET: NEW });
  const [app, executor] = [world.app.at(after.url), world.executor.at(after.url)];
  const fresh = await ok(app.get(`/calls/${call.id}`));
  const { kid = "" } = decodeProtectedHeader(fresh.confirmation_id);
  const forged = { ...call, confirmation_id: signClaims(OLD, kid, decodeJwt(fresh.confirmation_id)) };
  const [name, cookie] = after.admin.headers.cookie.split("=");
  const token = await decode({ token: cookie, secret: cookieSecret(after.runtime) });
  const forgedCookie = `${name}=${await encode({ token, secret: cookieSecret(before.runtime) })}`;

  if (ON_POSTGRES) {
    // The replica that still has the old secret.
    const answers = [
      await world.redeem(forged),
      await world.redeem(call),
      await session.agent.post(`${session.path}/calls`, { tool: "read_email", args: {} }),
      await Client.cookie(before.url, forgedCookie).get("/calls"),
      await before.admin.get("/audit/keys"),
      await fetch(`${before.url}/api/health`),
    ];
    expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 503));
    await ok(after.admin.put("/retention", { days: 30 }));
    await sealEvents(before.runtime).catch(() => {});
    await expect(startServer(env)).rejects.toThrow("another secret");
  }
  for (const old of [call, forged]) expect((await world.redeem(old, {}, executor)).body.code).toBe("invalid");
  for (const old of [before.admin.at(after.url), Client.cookie(after.url, forgedCookie)])
    expect((await old.get("/me")).status).toBe(401);
  await ok(world.redeem(fresh, {}, executor));

  expect((await ok(after.admin.post("/notifications/slack/test"))).ok).toBe(true);
  await ok(after.admin.post(`/notifications/webhooks/${hook.id}/test`));
  expect(new Webhook(hook.secret).verify(received[0].body, received[0].headers)).toBeDefined();

  const keys = createLocalJWKSet(await ok(after.admin.get("/audit/keys")));
  const mark = await openSeal(checkpoint.seal, keys);
  expect(mark?.number).toBe(checkpoint.number);
  const whole = await exportLog(after);
  expect(whole.join()).toContain("secret.replaced");
  for (const lines of [earlier, whole]) expect((await verifyChain(lines, keys, mark)).findings).toEqual([]);

  const id = String(Number(checkpoint.last_id) + 1);
  const invented = { ...JSON.parse(earlier.at(-1)), id };
  const hashes = packHashes([invented]);
  const seal = signSeal(OLD, {
    number: checkpoint.number + 1,
    previous: digest(checkpoint.seal),
    first_id: id,
    last_id: id,
    digest: digest(hashes),
    sealed_at: checkpoint.sealed_at,
  });
  const { findings } = await verifyChain(
    [...earlier, sealLine(seal, hashes), eventLine(invented)],
    keys,
    mark,
  );
  expect(findings[0]).toContain("signed with a secret after it was replaced");
});

// It opens the store ten times, which is slow on the embedded database, so CI leaves it to PostgreSQL.
const isLeftToPostgres = !ON_POSTGRES && Boolean(process.env.TEST_SPLIT_DATABASES);

test.skipIf(isLeftToPostgres)(
  "a refusal or a late failure changes nothing, and a backup keeps its own secret",
  async () => {
    const source = await store();
    await (await serve(source.env)).stop();
    const file = path.join(source.dataDir, "old.gz");
    await backup(file, source.env);
    const replace = (from: string, to: string) =>
      replaceSecret({ ...source.env, COUNTERSIGN_SECRET: from, COUNTERSIGN_NEW_SECRET: to });
    const sql = (statement: string) => withStore(source, (client) => client.query(statement));

    await expect(replace(OLD, "")).rejects.toThrow("COUNTERSIGN_NEW_SECRET");
    await expect(replace(OLD, "short")).rejects.toThrow("at least 32");
    await expect(replace("wrong".repeat(8), NEW)).rejects.toThrow("another secret");
    await sql("ALTER TABLE audit_events ADD CONSTRAINT fails CHECK (action <> 'secret.replaced')");
    await expect(replace(OLD, NEW)).rejects.toThrow("fails");
    await sql("ALTER TABLE audit_events DROP CONSTRAINT fails");

    await replace(OLD, NEW);
    expect(printed.mock.lastCall?.[0]).toContain("Make a new backup");
    await replace(OLD, NEW);
    expect(printed.mock.lastCall?.[0]).toContain("replaced already");
    await expect(replace(NEW, OLD)).rejects.toThrow("has had");

    const copy = await store(emptyStorage);
    await expect(restore(file, { ...copy.env, COUNTERSIGN_SECRET: NEW })).rejects.toThrow("another secret");
    await restore(file, copy.env);
  },
);

test.skipIf(ON_POSTGRES)("a generated secret survives a crash on either side of the commit", async () => {
  const { dataDir, env: given } = await store();
  const env = { ...given, COUNTERSIGN_SECRET: "" };
  const [file, staged] = [path.join(dataDir, "secret"), path.join(dataDir, "secret.next")];
  const read = async (name: string) => (await readFile(path.resolve(dataDir, name), "utf8")).trim();
  const secretFiles = async () => (await readdir(dataDir)).filter((name) => name.startsWith("secret")).sort();
  await (await serve(env)).stop();
  const first = await read(file);

  // Cut off before the commit.
  await writeFile(staged, NEW);
  await backup(path.join(dataDir, "first.gz"), env);
  expect([await secretFiles(), await read(file)]).toEqual([["secret"], first]);

  await replaceSecret(env);
  const [, kept = ""] = await secretFiles();
  const second = await read(file);
  expect([await read(kept), second === first]).toEqual([first, false]);
  for (const name of [file, kept]) expect((await stat(path.resolve(dataDir, name))).mode & 0o777).toBe(0o600);

  // Cut off after it.
  await rename(file, staged);
  await rename(path.join(dataDir, kept), file);
  const server = await serve(env);
  expect([await secretFiles(), await read(file), await read(kept)]).toEqual([
    ["secret", kept],
    second,
    first,
  ]);
  await expect(replaceSecret(env)).rejects.toThrow("Stop the server first");
  await ok(server.admin.get("/audit/keys"));
});
