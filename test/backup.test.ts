import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { dump } from "@/lib/server/backup/dump";
import { writeBackup } from "@/lib/server/backup/file";
import { withEnd } from "@/lib/server/backup/format";
import { load } from "@/lib/server/backup/load";
import { backup, move, restore } from "@/lib/server/commands/admin-backup";
import { openDatabase } from "@/lib/server/db/open-database";
import { withStore } from "@/lib/server/db/with-store";
import { expectIntactChain } from "./support/audit-chain";
import { ok } from "./support/client";
import {
  emptyFolder,
  emptyStorage,
  freshEmbedded,
  freshStorage,
  runSql,
  type Storage,
} from "./support/database";
import {
  environmentOf,
  fillSampleStore,
  SAMPLE_COMMENT,
  SAMPLE_PARTS,
  SAMPLE_SECRET,
  serveStore,
} from "./support/sample-store";
import { ON_POSTGRES } from "./support/server";
import { MAIL, POLICY } from "./support/world";

const FIXTURE = path.join(import.meta.dirname, "fixtures", "backup-1.jsonl.gz");
const printed = vi.spyOn(console, "log").mockImplementation(() => {});
const cleanUps: (() => Promise<void>)[] = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

async function kept(making: Promise<Storage>) {
  const storage = await making;
  cleanUps.push(storage.dispose);
  return storage;
}

async function serve(storage: Storage) {
  const server = await serveStore(storage);
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= server.stop());
  cleanUps.push(stop);
  return { ...server, stop };
}

const emptyStore = () => kept(emptyStorage());

async function textOf(chunks: AsyncIterable<Uint8Array>) {
  const pieces = [];
  for await (const chunk of chunks) pieces.push(chunk);
  return Buffer.concat(pieces).toString();
}

const folder = (await kept(emptyFolder())).dataDir;

test("a restore revives nothing that was spent or stopped after the backup", async () => {
  const source = await kept(freshStorage());
  const before = await serve(source);
  const { world, reviewer, session, approved, redeemed } = await fillSampleStore(before);
  await ok(before.admin.post("/users", { email: "new@example.com", name: "New", role: "admin" }));
  // The receiver is owed a long pause, so its deliveries stay in the outbox.
  const target = { id: crypto.randomUUID(), kind: "webhook", events: ["call.held", "call.decided"] };
  await before.runtime.db.prisma.notifyTarget.create({
    data: { ...target, busyUntil: new Date("2999-01-01") },
  });
  await session.submit("send_email", { ...MAIL, body: "가".repeat(60_000) });
  expect(await before.runtime.db.prisma.delivery.count()).toBe(1);

  const file = path.join(folder, "live.gz");
  if (!ON_POSTGRES) {
    await expect(backup(file, environmentOf(source))).rejects.toThrow("Stop the server first");
    await before.stop();
  }
  await backup(file, environmentOf(source));
  const written = await readFile(file);
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(gunzipSync(written).toString()).not.toContain(SAMPLE_SECRET);
  await expect(backup(file, environmentOf(source))).rejects.toThrow("exists already");
  await expect(writeBackup(file, withEnd([]))).rejects.toThrow("exists already");
  expect(await readFile(file)).toEqual(written);
  expect(await readdir(folder)).toEqual(["live.gz"]);
  await expect(restore(file, environmentOf(source))).rejects.toThrow("not empty");

  const copy = await emptyStore();
  await restore(file, environmentOf(copy));
  const after = await serve(copy);
  await ok(after.admin.put("/kill-switch", { engaged: false }));
  const { prisma } = after.runtime.db;
  const executor = world.executor.at(after.url);
  expect((await world.redeem(approved, {}, executor)).body.code).toBe("revoked");
  expect((await world.redeem(redeemed, {}, executor)).body.code).toBe("already_used");
  const again = { tool: "send_email", args: { ...MAIL, subject: "remembered" } };
  expect((await session.agent.at(after.url).post(`${session.path}/calls`, again)).body.code).toBe(
    "session_ended",
  );
  expect((await reviewer.at(after.url).get("/me")).status).toBe(401);
  expect(await prisma.user.count({ where: { invitationHash: { not: null } } })).toBe(0);
  expect(await prisma.delivery.count()).toBe(0);

  const opened = await ok(
    world.app.at(after.url).post("/sessions", { principal: { id: "user-1" }, intent: "Go on." }),
  );
  await ok(world.app.at(after.url).post(`/sessions/${opened.id}/calls`, again));
  expect(await prisma.delivery.count()).toBe(1);
  await expectIntactChain(after, "store.restored");
});

test("the stored backup is upgraded, and reads back through the API", async () => {
  const storage = await emptyStore();
  await restore(FIXTURE, environmentOf(storage));
  const server = await serve(storage);
  const get = (address: string) => ok(server.admin.get(address));

  expect(JSON.stringify(await get("/policy"))).toContain(JSON.stringify(POLICY.egress.allow[0]?.match));
  expect((await get("/users")).data).toContainEqual(
    expect.objectContaining({ email: "reviewer@example.com", role: "reviewer", groups: ["finance", "재무"] }),
  );
  const keys: { kind: string; revoked_at: string | null }[] = (await get("/keys")).data;
  expect(Object.fromEntries(keys.map((key) => [key.kind, !key.revoked_at]))).toEqual({
    app: true,
    executor: true,
    admin: false,
  });
  expect((await get("/grants")).data).toMatchObject([
    { status: "revoked", granted_by: "reviewer@example.com" },
  ]);
  expect((await get("/sessions?status=live")).data).toEqual([]);

  const listed: { id: string }[] = (await get("/calls")).data;
  const calls = await Promise.all(listed.map(({ id }) => get(`/calls/${id}`)));
  const cancelled = { status: "cancelled", cancel_cause: "restored" };
  expect(Object.fromEntries(calls.map((call) => [call.args.subject, call]))).toMatchObject({
    pending: cancelled,
    approved: cancelled,
    remembered: cancelled,
    redeemed: { status: "redeemed", args: { ...MAIL, subject: "redeemed" } },
    denied: { status: "denied", comment: SAMPLE_COMMENT },
    cancelled: { status: "cancelled", cancel_cause: "withdrawn" },
    expired: { status: "expired" },
    refused: { status: "denied", decision: expect.stringMatching(/^DENY/) },
  });
  const context = JSON.stringify(await get(`/calls/${calls[0].id}/context`));
  for (const { content } of SAMPLE_PARTS) expect(context).toContain(JSON.stringify(content));
  expect((await get("/audit?action=store.restored")).data).toMatchObject([
    { details: { sessions: 1, calls: 3, grants: 1 } },
  ]);
  await expectIntactChain(server, "store.restored");
});

const stored = await readFile(FIXTURE);
const text = gunzipSync(stored).toString();
const body = text.slice(0, text.lastIndexOf('{"end"'));

test.each([
  ["cut off", stored.subarray(0, -500), {}, "damaged"],
  ["cut off at a line", gzipSync(body), {}, "before its end record"],
  ["changed", gzipSync(text.replace('"reviewer"', '"admin"')), {}, "checksum"],
  ["doubled", Buffer.concat([stored, stored]), {}, "follows its end record"],
  ["unpacked", text, {}, "gzip it again"],
  ["empty", "", {}, "damaged"],
  ["something else", gzipSync("a,b\n"), {}, "not a file that"],
  ["in a newer format", gzipSync(text.replace('"version":1', '"version":2')), {}, "Upgrade Countersign"],
  ["of a newer schema", gzipSync(text.replace('"migrations":[', '$&"9_later",')), {}, "9_later"],
  ["under another secret", stored, { COUNTERSIGN_SECRET: "other".repeat(8) }, "another secret"],
  ["without its secret", stored, { COUNTERSIGN_SECRET: "" }, "needs its secret"],
])("a backup that is %s is refused before the store is touched", async (_name, bytes, settings, cause) => {
  const [file, dataDir] = [path.join(folder, "bad.gz"), path.join(folder, "never")];
  await writeFile(file, bytes);
  await expect(restore(file, { ...environmentOf({ dataDir }), ...settings })).rejects.toThrow(cause);
  expect(existsSync(dataDir)).toBe(false);
});

test("a wrong path is named as it was typed, with its cause", async () => {
  const [missing, env] = [path.join(folder, "no", "backup.gz"), environmentOf(await kept(freshEmbedded()))];
  await expect(backup(missing, env)).rejects.toThrow(
    `Could not write ${missing}: its folder does not exist.`,
  );
  await expect(restore(missing, env)).rejects.toThrow(`Could not read ${missing}: there is no such file.`);
  await expect(restore(folder, env)).rejects.toThrow(`Could not read ${folder}: it is a folder.`);
});

test("a load that fails leaves nothing, and a whole one gives back every row, however many", async () => {
  await withStore(await emptyStore(), async (client) => {
    const fill = (content: string, finish = async () => {}) =>
      load(client, { chunks: withEnd([content]), secret: SAMPLE_SECRET }, finish);
    await expect(fill(body, () => Promise.reject(new Error("late")))).rejects.toThrow("late");
    const many = Array.from({ length: 4500 }, (_, at) => `["${at}${"x".repeat(1200)}"]\n`).join("");
    const larger = body.replace(/\{"table":"known_destinations".*\n/, (marker) => marker + many);
    await fill(larger);
    await client.query("CREATE TABLE later (id serial, note text); INSERT INTO later (note) VALUES (NULL)");
    const again = await textOf(dump(client));
    expect(again).toContain('{"table":"later","columns":["id","note"]}\n["1",null]\n');
    expect(again.match(/^\["\d+x{1200}"\]$/gm)?.sort()).toEqual(many.trim().split("\n").sort());
    for (const line of body.match(/^\{"sequence.*/gm) ?? ["no sequence"]) expect(again).toContain(line);
  });
});

test.runIf(ON_POSTGRES)("a move keeps open calls, and only one store can spend them", async () => {
  const source = await kept(freshEmbedded());
  const before = await serve(source);
  const { world, reviewer, pending, approved } = await fillSampleStore(before);
  await before.stop();
  const target = await emptyStore();
  await expect(move("", environmentOf(source))).rejects.toThrow("--to needs a URL");
  await move(target.databaseUrl ?? "", environmentOf(source));
  expect(printed.mock.calls.join()).not.toContain(SAMPLE_SECRET);

  await expect(backup(path.join(folder, "stale.gz"), environmentOf(source))).rejects.toThrow("was moved");
  await expect(openDatabase(source)).rejects.toThrow("was moved");
  const after = await serve(target);
  const executor = world.executor.at(after.url);
  expect((await ok(after.admin.get("/kill-switch"))).engaged).toBe(false);
  await ok(world.redeem(approved, {}, executor));
  expect((await world.redeem(approved, {}, executor)).body.code).toBe("already_used");
  expect((await ok(reviewer.at(after.url).get(`/calls/${pending.id}`))).status).toBe("pending");
  await expectIntactChain(after, "store.moved");
});

test.runIf(ON_POSTGRES)(
  "a move to a database that cannot be used names --to and the remedy, and moves nothing",
  async () => {
    const [source, target] = [await kept(freshEmbedded()), await emptyStore()];
    const url = Object.assign(new URL(target.databaseUrl), { username: `guest_${Date.now()}`, password: "" });
    await runSql(target.databaseUrl, `CREATE ROLE ${url.username} LOGIN PASSWORD 'guest'`);
    const moveTo = (address: string) => expect(move(address, environmentOf(source))).rejects;
    await moveTo(url.href).toThrow(/at --to: .*PGPASSWORD/);
    await moveTo(url.href.replace("@", ":gu/e#st@")).toThrow(/--to: has a #.*%23/);
    await moveTo(url.href.replace("@", ":guest@")).toThrow(/at --to: permission denied.*owner/);
    expect(existsSync(path.join(source.dataDir, "moved"))).toBe(false);
  },
);

test("an interrupted backup leaves no file", async () => {
  const { dataDir } = await kept(emptyFolder());
  const script = `import { writeBackup } from "./lib/server/backup/file.ts";
    setInterval(() => {}, 1000);
    await writeBackup(process.argv[1], (async function* () { yield "data"; await new Promise(() => {}); })());`;
  const child = spawn(process.execPath, [
    "--import=tsx",
    "--input-type=module",
    "-e",
    script,
    path.join(dataDir, "b.gz"),
  ]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await vi.waitFor(async () => expect(await readdir(dataDir)).toHaveLength(1), 30_000);
  child.kill("SIGINT");
  expect([(await once(child, "exit"))[1], await readdir(dataDir)]).toEqual(["SIGINT", []]);
});
