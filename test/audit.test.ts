import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import * as fc from "fast-check";
import { createLocalJWKSet } from "jose";
import Papa from "papaparse";
import { afterAll, expect, test } from "vitest";
import { verifyChain } from "@/lib/core/audit/verify-chain";
import { sealEvents } from "@/lib/server/audit/seal-events";
import { packageRoot } from "@/lib/shared/package-root";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { MAIL } from "./support/world";

const { server, world } = await serveWorld();
const { admin } = world;
const { pool } = server.runtime.db;
const { key } = await world.newKey({ kind: "admin" });
const folder = await mkdtemp(path.join(tmpdir(), "countersign-audit-"));
afterAll(() => rm(folder, { recursive: true }));

const run = (command: string) =>
  new Promise<{ code: unknown; output: string }>((resolve) => {
    const env = { NODE_ENV: "production", COUNTERSIGN_URL: admin.url, COUNTERSIGN_KEY: key } as const;
    const args = [path.join(packageRoot(), "dist", "countersign.js"), "audit", ...command.split(" ")];
    execFile(process.execPath, args, { cwd: folder, env }, (error, out, err) =>
      resolve({ code: error?.code ?? 0, output: out + err }),
    );
  });

async function listAll(query: Record<string, string>) {
  const events = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await ok(admin.get(`/audit?${new URLSearchParams({ ...query, cursor })}`));
    events.push(...page.data);
    cursor = page.next_cursor;
  }
  return events;
}

/** One event a second from `start`, with `gap` between ids. */
const addEvents = (count: number, start: string, gap = 1) =>
  pool.query(
    `INSERT INTO audit_events (id, at, actor_type, action, resource_type, result, details_json)
     SELECT setval('audit_events_id_seq', nextval('audit_events_id_seq') + $3 - 1),
       $2::timestamptz + n * interval '1 second', 'system', 'sample.made', 'sample', 'r' || n % 7, '{}'
     FROM generate_series(1, $1::int) n`,
    [count, start, gap],
  );

test("filters find a call's events, and bad ones are refused", async () => {
  const call = await (await world.openSession()).submit("send_email", MAIL);
  await ok(world.decide(call, "deny"));
  const actions = async (query: Record<string, string>) => (await listAll(query)).map(({ action }) => action);
  expect(await actions({ resource: ` ${call.id.toUpperCase()}` })).toEqual(["call.submitted", "call.denied"]);
  expect(await actions({ session: call.session_id, order: "newest" })).toEqual([
    "call.denied",
    "call.submitted",
    "provenance.added",
    "session.opened",
  ]);
  expect(await actions({ action: "call", actor: server.admin.person.id })).toEqual(["call.denied"]);
  for (const query of ["from=01/02/2030", "session=x", "action=%00", "order=up"]) {
    expect((await admin.get(`/audit?${query}`)).status).toBe(422);
  }
});

test("events are found by agent, tool and any of several results", async () => {
  const session = await world.openSession();
  const from = new Date().toISOString();
  const mail = await world.approve(await session.submit("send_email", MAIL));
  await world.redeem(mail, { args: {} });
  await ok(world.redeem(mail));
  await world.redeem(mail);
  await world.redeem({ ...mail, confirmation_id: "forged" });
  const results = async (query: Record<string, string>) =>
    (await listAll({ action: "confirmation.refused", from, ...query })).map(({ result }) => result);
  expect(await results({ agent: mail.agent, tool: "send_email" })).toEqual(["mismatch", "already_used"]);
  expect(await results({ agent: mail.agent.slice(0, -1) })).toEqual([]);
  expect(await results({ tool: "send_%" })).toEqual([]);
  expect(await results({ result: "Invalid, mismatch" })).toEqual(["mismatch", "invalid"]);
});

test("a period loses no event, though clocks run backwards and ids have gaps", async () => {
  await addEvents(1500, "2040-01-01T00:00:00Z");
  await addEvents(1200, "2040-01-01T00:10:00Z", 300);
  await addEvents(1500, "2040-01-01T00:40:00Z");
  const replica = await server.addReplica();
  await Promise.all([sealEvents(server.runtime), sealEvents(replica.runtime)]);
  const all = await listAll({ limit: "1000" });
  const time = fc.nat(4000).map((second) => new Date(Date.UTC(2040, 0, 1, 0, 0, second)).toISOString());
  const property = fc.property(time, time, fc.boolean(), async (a, b, newest) => {
    const [from = "", to = ""] = [a, b].sort();
    const wanted = all.filter(({ at, result }) => at >= from && at <= to && result === "r3");
    const found = await listAll({ from, to, result: "r3", limit: "90", order: newest ? "newest" : "oldest" });
    expect(found).toEqual(newest ? wanted.reverse() : wanted);
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
  expect(await listAll({ from: "2040-01-01", to: "2040-01-01", limit: "1000" })).toHaveLength(4200);
  expect(await ok(admin.get("/audit?action=none"))).toEqual({ data: [], next_cursor: expect.any(String) });
  const lines = (await ok(admin.get("/audit/export"))).trim().split("\n");
  expect(lines.map((line: string) => JSON.parse(line))).toMatchObject(all);
});

test("CSV starts no cell with a formula", async () => {
  await ok(admin.put("/kill-switch", { engaged: true, reason: "x;=1+1" }));
  await ok(admin.put("/kill-switch", { engaged: false }));
  const csv = await ok(admin.get("/audit/export?format=csv&action=kill_switch.engaged"));
  expect(Papa.parse(csv, { header: true, skipEmptyLines: true }).data).toMatchObject([
    { action: "kill_switch.engaged", details: expect.stringContaining("x;'=1+1") },
  ]);
});

test("exports name people, and a changed name fails verification", async () => {
  const { email } = admin.person;
  const csv = await ok(admin.get("/audit/export?format=csv&action=kill_switch.engaged"));
  expect(Papa.parse(csv, { header: true, skipEmptyLines: true }).data).toMatchObject([{ actor_name: email }]);
  await sealEvents(server.runtime);
  const chain: string = await ok(admin.get("/audit/chain?names=true"));
  const keys = createLocalJWKSet(await ok(admin.get("/audit/keys")));
  const aboutNames = async (text: string) =>
    (await verifyChain(text.split("\n"), keys)).findings.filter((finding) => /names|Line 1 /.test(finding));
  expect(await aboutNames(chain)).toEqual([]);
  expect(await aboutNames(chain.replace(email, "other@example.com"))).toHaveLength(1);
});

test("a seal is no confirmation", async () => {
  const { seal } = (await ok(admin.get("/audit/status"))).checkpoint;
  const answer = await world.app.post("/confirmations/redeem", {
    confirmation_id: seal,
    tool: "send_email",
    args: MAIL,
  });
  expect(answer.body.code).toBe("invalid");
});

test("an export verifies offline, until the database is tampered with", { timeout: 60_000 }, async () => {
  await Promise.all([run("keys keys.json"), run("checkpoint mark.json"), run("export first.jsonl")]);
  const verify = (file: string) => run(`verify ${file} --keys keys.json --checkpoint mark.json`);
  const count = (await listAll({ limit: "1000" })).length;
  expect(await verify("first.jsonl")).toEqual({
    code: 0,
    output: expect.stringContaining(`Verified ${count} events`),
  });

  await pool.query("UPDATE audit_events SET details_json = E'not\\njson' WHERE id = 2");
  await pool.query("DELETE FROM audit_events WHERE id = 3");
  await pool.query(`INSERT INTO audit_events (id, at, actor_type, action, resource_type, result, details_json)
    VALUES (0, now(), 'system', 'a', 'b', 'ok', '{}')`);
  const first = await readFile(path.join(folder, "first.jsonl"), "utf8");
  const [refused] = await Promise.all([run("export first.jsonl"), run("export second.jsonl")]);
  expect([refused.code, await readFile(path.join(folder, "first.jsonl"), "utf8")]).toEqual([1, first]);
  expect(await verify("second.jsonl")).toEqual({
    code: 1,
    output: expect.stringMatching(
      /^Event 2 was changed.*\nEvent 0 was inserted.*\nEvent 3 was removed.\nsecond/,
    ),
  });
});
