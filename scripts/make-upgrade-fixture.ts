// Has a release write a data folder and a backup for test/upgrade.test.ts:
//   npx tsx scripts/make-upgrade-fixture.ts BUILT_CHECKOUT test/fixtures/releases/NAME
// Keep those of earlier releases: every later one must open them.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, constants } from "node:zlib";
import type { Call } from "@/lib/core/schema/call";
import { Client, ok } from "@/test/support/client";
import { Clock } from "@/test/support/clock";
import { emptyFolder } from "@/test/support/database";
import { signInWithPassword, spawnServer } from "@/test/support/process";
import { createWorld, MAIL, POLICY } from "@/test/support/world";

/**
 * The test sets the server's clock but not the database's, by which nothing may have expired. So this is as late
 * as can be: next-auth cannot sign anyone in after January 2038.
 */
const WRITTEN_AT = Date.parse("2038-01-01T12:00:00Z");

const policy = {
  ...POLICY,
  tools: {
    ...POLICY.tools,
    write_note: { effect: "write", expires_in: 1 },
    delete_account: { effect: "write", reviewers: { group: "finance", quorum: 2 } },
    look_up: { effect: "read" },
    refund: { effect: "write", approval: "never" },
  },
  agents: { "support-bot": { tools: [...Object.keys(POLICY.tools), "delete_account", "look_up", "refund"] } },
  limits: [
    // biome-ignore-start lint/suspicious/noThenProperty: a field of the policy
    { id: "three-look-ups", tools: ["look_up"], window: 86_400, max: 3, then: "deny" },
    {
      id: "refunds",
      tools: ["refund"],
      sum: "/amount",
      per: "tenant",
      window: 86_400,
      max: 100,
      then: "deny",
    },
    // biome-ignore-end lint/suspicious/noThenProperty: a field of the policy
  ],
};

/** Leaves a call in every state. Returns what the parties then hold, and what the API shows. */
async function fill(url: string): Promise<object> {
  const admin = Client.cookie(url, await signInWithPassword(url));
  const world = await createWorld(admin, policy);
  async function addReviewer(name: string): Promise<Client> {
    const credentials = { email: `${name}@example.com`, password: "a password for tests only" };
    await ok(admin.post("/users", { ...credentials, name, role: "reviewer", groups: ["finance"] }));
    return Client.cookie(url, await signInWithPassword(url, credentials));
  }
  const [first, second] = [await addReviewer("first"), await addReviewer("second")];
  const revoked = await world.newKey({ kind: "app", agent: "support-bot" });
  const ended = await world.openSession({}, revoked);
  const session = await world.openSession({ provenance: [{ id: "mail", content: "주문 \u0000 👩🏽‍🚀" }] });
  const child = await world.openSession({ parent_id: session.id, tools: ["read_email"] });
  const mail = (subject: string): Promise<Call> => session.submit("send_email", { ...MAIL, subject });
  const calls = {
    expired: await session.submit("write_note", { text: "Too late." }),
    waiting: await mail("waiting"),
    allowed: await session.submit("read_email", { id: 1 }),
    approved: await world.approve(await mail("approved"), first),
    spent: await world.approve(await mail("spent"), first),
    denied: await mail("denied"),
    refused: await session.submit("send_email", { to: ["someone@example.org"] }),
    withdrawn: await session.submit("read_email", { id: 2 }),
    halfApproved: await session.submit("delete_account", { id: 3 }),
    remembered: await mail("remembered"),
    ofChild: await child.submit("read_email", { id: 4 }),
    ofRevokedKey: await ended.submit("read_email", { id: 5 }),
    lookUpSpent: await session.submit("look_up", { id: 6 }),
    lookUpOpen: await session.submit("look_up", { id: 7 }),
    refundSpent: await session.submit("refund", { amount: 60.5 }),
    refundOpen: await session.submit("refund", { amount: 30.25 }),
    refundWithdrawn: await session.submit("refund", { amount: 5 }),
  };
  for (const call of [calls.spent, calls.lookUpSpent, calls.refundSpent]) await ok(world.redeem(call));
  for (const { id } of [calls.withdrawn, calls.refundWithdrawn]) await ok(world.app.delete(`/calls/${id}`));
  await ok(world.decide(calls.denied, "deny", { comment: "안 됩니다 🚫" }, first));
  await ok(world.decide(calls.halfApproved, "approve", {}, first));
  await ok(world.decide(calls.remembered, "approve", { remember: { max_uses: 2 } }, first));
  await mail("remembered");
  await ok(admin.delete(`/keys/${revoked.id}`));
  const successor = await ok(admin.post(`/keys/${world.app.id}/rotate`, { overlap_seconds: 3600 }));
  await ok(admin.post("/signing-keys/rotate", {}));
  while (!(await ok(admin.get("/audit/chain"))).includes("call.expired")) await sleep(100);

  const lists = ["/calls", "/grants", "/sessions", "/users", "/policy/versions", "/audit?order=oldest"];
  const shown = await Promise.all(lists.map(async (list) => [list, (await ok(admin.get(list))).data]));
  const parties = { admin, first, second, revoked, rotated: world.app, executor: world.executor };
  const all = {
    ...parties,
    app: Client.bearer(url, successor.key),
    agent: session.agent,
    child: child.agent,
  };
  return {
    url,
    headers: Object.fromEntries(Object.entries(all).map(([name, { headers }]) => [name, headers])),
    rotatedKeyId: world.app.id,
    calls,
    shown: Object.fromEntries(shown),
    totals: (await ok(admin.get("/stats"))).totals,
  };
}

const [checkout, target] = process.argv.slice(2);
if (!checkout || !target) throw new Error("Name a built checkout, and the folder to write.");
const command = path.resolve(checkout, "dist", "countersign.js");
const scratch = await emptyFolder();
try {
  mkdirSync(target, { recursive: true });
  const dataDir = path.join(scratch.dataDir, "data");
  const clock = new Clock(path.join(scratch.dataDir, "clock"));
  clock.setOffset(WRITTEN_AT - Date.now());
  const server = await spawnServer({ dataDir }, clock.env, command);
  const held = await server
    .ready()
    .then(() => fill(server.url))
    .finally(() => server.stop());

  const params = { [constants.BROTLI_PARAM_LGWIN]: 24 };
  const owner = ["--owner=0", "--group=0", "--numeric-owner"];
  const archive = execFileSync("tar", ["-c", ...owner, "-C", dataDir, "."], { maxBuffer: Infinity });
  writeFileSync(path.join(target, "data.tar.br"), brotliCompressSync(archive, { params }));
  execFileSync(process.execPath, [command, "admin", "backup", path.join(target, "backup.jsonl.gz")], {
    env: { NODE_ENV: "production", COUNTERSIGN_DATA_DIR: dataDir },
  });
  const secret = readFileSync(path.join(dataDir, "secret"), "utf8").trim();
  writeFileSync(
    path.join(target, "held.json"),
    JSON.stringify({ now: WRITTEN_AT + 60_000, secret, ...held }),
  );
} finally {
  await scratch.dispose();
}
