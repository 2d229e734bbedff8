// What each release stored, as written by scripts/make-upgrade-fixture.ts, opened by today's code.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readBackup } from "@/lib/server/backup/file";
import { load } from "@/lib/server/backup/load";
import { mayRead } from "@/lib/server/calls/need-to-know";
import { move, restore } from "@/lib/server/commands/admin-backup";
import { withStore } from "@/lib/server/db/with-store";
import { expectIntactChain } from "./support/audit-chain";
import { Client, ok } from "./support/client";
import { emptyFolder, emptyStorage, type Storage } from "./support/database";
import { ON_POSTGRES, startReplica } from "./support/server";

const RELEASES = path.join(import.meta.dirname, "fixtures", "releases");
vi.spyOn(console, "log").mockImplementation(() => {});

async function kept(making: Promise<Storage>) {
  const storage = await making;
  onTestFinished(storage.dispose);
  return storage;
}

describe.each(readdirSync(RELEASES))("what release %s wrote", (release) => {
  const file = (name: string) => path.join(RELEASES, release, name);
  const { calls, secret, ...held } = JSON.parse(readFileSync(file("held.json"), "utf8"));
  const settingsOf = ({ dataDir, databaseUrl }: Storage) => ({
    COUNTERSIGN_URL: held.url,
    COUNTERSIGN_DATA_DIR: dataDir,
    DATABASE_URL: databaseUrl,
  });

  /** Starts a server a minute after the release's stopped, and gives each party its old credential. */
  async function serve(settings: Record<string, string | undefined>) {
    vi.useFakeTimers({ toFake: ["Date"], now: held.now, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const server = await startReplica(settings);
    onTestFinished(server.stop);
    const as = (party: string) => new Client(server.url, held.headers[party]);
    return {
      as,
      /** "ok", or the refusal's code. */
      async redeem({ confirmation_id, tool, args }) {
        const answer = await as("executor").post("/confirmations/redeem", { confirmation_id, tool, args });
        return answer.status === 200 ? "ok" : answer.body.code;
      },
      runtime: server.runtime,
    };
  }

  async function expectAllToGoOn(settings: Record<string, string | undefined>) {
    const { as, redeem, runtime } = await serve(settings);
    const admin = as("admin");
    for (const [list, shown] of Object.entries<object[]>(held.shown)) {
      const { data } = await ok(admin.get(list));
      expect(list.startsWith("/audit") ? data.slice(0, shown.length) : data, list).toMatchObject(shown);
    }
    // The release estimated decision times from buckets, and they are now exact.
    const { median_seconds: _, p90_seconds: __, ...counts } = held.totals;
    expect((await ok(admin.get("/stats"))).totals).toMatchObject(counts);

    const found = await ok(admin.get(`/calls?q=${encodeURIComponent(calls.remembered.args.to[0])}`));
    expect(found.data.map(({ id }) => id)).toContain(calls.remembered.id);

    // Reviewers reach the calls that were held for them, and keep those that they decided.
    const statuses = (person: string, ...names: string[]) =>
      Promise.all(names.map(async (name) => (await as(person).get(`/calls/${calls[name].id}`)).status));
    expect(await statuses("second", "spent", "halfApproved", "allowed")).toEqual([200, 200, 404]);
    const voters = await runtime.db.prisma.callReader.findMany({ where: { callId: calls.halfApproved.id } });
    expect(voters.map(({ name }) => name).sort()).toEqual([
      "group:finance",
      `person:${(await ok(as("first").get("/me"))).id}`,
    ]);

    const read = (call) => ok(as("app").get(`/calls/${call.id}`));
    const approve = (call, person: string) =>
      as(person).post(`/calls/${call.id}/decision`, { decision: "approve", args_digest: call.args_digest });
    const submit = (tool: string, args: object, party = "agent", { session_id } = calls.waiting) =>
      ok(as(party).post(`/sessions/${session_id}/calls`, { tool, args }));
    const decision = async (tool: string, args: object) => (await submit(tool, args)).decision;

    // Two of three look-ups and 90.75 of 100 are taken, by calls that were spent or can still be.
    expect(await decision("look_up", {})).toBe("ALLOW");
    expect(await decision("look_up", {})).toBe("DENY_POLICY");
    expect(await decision("refund", { amount: 9.26 })).toBe("DENY_POLICY");
    expect(await decision("refund", { amount: 9.25 })).toBe("ALLOW");

    for (const name of ["allowed", "approved", "ofChild", "lookUpOpen", "refundOpen"])
      expect([await redeem(calls[name]), await redeem(calls[name])], name).toEqual(["ok", "already_used"]);
    expect(await redeem(calls.spent)).toBe("already_used");
    expect(await redeem(calls.withdrawn)).toBe("revoked");
    expect(await redeem(calls.ofRevokedKey)).toBe("revoked");
    expect((await approve(calls.refused, "second")).status).toBe(404);
    for (const name of ["denied", "expired"])
      expect((await approve(calls[name], "second")).status, name).toBe(409);

    await ok(approve(calls.waiting, "second"));
    expect(await redeem(await read(calls.waiting))).toBe("ok");
    await approve(calls.halfApproved, "first");
    expect((await read(calls.halfApproved)).status).toBe("pending");
    await ok(approve(calls.halfApproved, "second"));
    expect(await redeem(await read(calls.halfApproved))).toBe("ok");

    // One of the remembered approval's two uses is left.
    expect(await redeem(await submit("send_email", calls.remembered.args))).toBe("ok");
    expect(await decision("send_email", calls.remembered.args)).toBe("REQUIRE_HUMAN_APPROVAL");

    expect((await submit("look_up", {}, "child", calls.ofChild)).decision).toBe("DENY_TOOL");
    expect((await as("revoked").get("/keys/self")).status).toBe(401);
    await ok(as("rotated").get("/keys/self"));
    // The old sessions still rest on the key that opened them.
    const last = await submit("read_email", {}, "child", calls.ofChild);
    await ok(admin.delete(`/keys/${held.rotatedKeyId}`));
    expect(await redeem(last)).toBe("revoked");
    await expectIntactChain(
      { admin, runtime },
      `"key.revoked","resource":{"type":"key","id":"${held.rotatedKeyId}"`,
    );
  }

  test("the data folder opens, or moves to PostgreSQL, and every call goes on from its state", async () => {
    const folder = await kept(emptyFolder());
    const input = brotliDecompressSync(readFileSync(file("data.tar.br")));
    execFileSync("tar", ["-xm", "-C", folder.dataDir], { input });
    if (!ON_POSTGRES) return expectAllToGoOn(settingsOf(folder));
    const database = await kept(emptyStorage());
    await move(database.databaseUrl, settingsOf(folder));
    await expectAllToGoOn({ ...settingsOf(database), COUNTERSIGN_SECRET: secret });
  });

  test("the backup loads, and every call goes on from its state", async () => {
    const storage = await kept(emptyStorage());
    const chunks = readBackup(file("backup.jsonl.gz"), (bytes) => bytes);
    await withStore(storage, (client) => load(client, { chunks, secret }, async () => {}));
    await expectAllToGoOn({ ...settingsOf(storage), COUNTERSIGN_SECRET: secret });
  });

  test("a restore of the backup cancels what was open, and keeps the rest", async () => {
    const settings = { ...settingsOf(await kept(emptyStorage())), COUNTERSIGN_SECRET: secret };
    await restore(file("backup.jsonl.gz"), settings);
    const { as, redeem, runtime } = await serve(settings);
    const restored = held.shown["/calls"].map(({ id, status, args }) =>
      ["pending", "approved"].includes(status)
        ? { id, args, status: "cancelled", cancel_cause: "restored" }
        : { id, args, status },
    );
    expect((await ok(as("app").get("/calls"))).data).toMatchObject(restored);
    expect(await redeem(calls.spent)).toBe("already_used");
    expect(await redeem(calls.approved)).toBe("revoked");
    const reader = { type: "person", id: "new", email: "new@example.com", role: "reviewer" };
    for (const [groups, reads] of [
      [["Finance"], true],
      [["support"], false],
    ])
      expect(await mayRead(runtime.db.prisma, { ...reader, groups }, calls.halfApproved.id)).toBe(reads);
  });
});
