import path from "node:path";
import { createLocalJWKSet } from "jose";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { provesVote } from "@/lib/core/audit/passkey-proof";
import { verifyChain } from "@/lib/core/audit/verify-chain";
import { whyNoPasskeys } from "@/lib/core/schema/passkey";
import { sealEvents } from "@/lib/server/audit/seal-events";
import { signInWithPasskey } from "@/lib/server/auth/passkey-sign-in";
import { recoverAdmin } from "@/lib/server/auth/recovery";
import { needsMe } from "@/lib/server/calls/needs-me";
import { backup, restore } from "@/lib/server/commands/admin-backup";
import { softPasskey } from "./support/authenticator";
import { Client, ok } from "./support/client";
import { emptyStorage } from "./support/database";
import { environmentOf } from "./support/sample-store";
import { policyWith, serveWorld } from "./support/serve-world";
import { ADMIN, startServer } from "./support/server";
import { startSlackMock } from "./support/slack-mock";

const SITE = "https://countersign.example";
const { password } = ADMIN;
const POLICY = {
  ...policyWith({
    pay: { effect: "write", reviewers: { passkey: true } },
    wire: { effect: "write", reviewers: { passkey: true, quorum: 2 } },
    pair: { effect: "write", reviewers: { quorum: 2 } },
    refund: { effect: "write" },
  }),
  // biome-ignore lint/suspicious/noThenProperty: a string, so nothing takes the object for a promise
  rules: [{ id: "large", tools: ["refund"], when: "args.amount > 100", then: "ask", passkey: true }],
  waivers: [{ id: "small", tools: ["pay"], when: "args.amount < 10" }],
};

const slack = await startSlackMock("xoxb-test");
afterAll(() => slack.stop());
const { server, world } = await serveWorld(POLICY, { COUNTERSIGN_URL: SITE, SLACK_API_URL: slack.apiUrl });
const { runtime } = server;

const hold = async (tool = "pay", amount = 500) => (await world.openSession()).submit(tool, { amount });
const statusOf = async (call) => (await world.read(call)).status;
const refusalOf = async (answer) => `${(await answer).status} ${(await answer).body.code}`;
const events = async (action) => (await ok(server.admin.get(`/audit?action=${action}`))).data;

async function newPerson(role = "reviewer") {
  const email = `${crypto.randomUUID()}@example.com`;
  await ok(server.admin.post("/users", { email, name: role, role, password }));
  return server.signedIn(email);
}

async function enrol(client, shown: object = { password }) {
  const key = softPasskey(SITE);
  const credential = key.create(await ok(client.post("/me/passkeys/options", shown)));
  return { client, key, ...(await ok(client.post("/me/passkeys", { name: "Key", credential }))) };
}

async function show({ client, key }, purpose, passkey_id?) {
  return { assertion: key.get(await ok(client.post("/me/passkeys/challenge", { purpose, passkey_id }))) };
}

async function sign({ client, key }, call, more = {}, how = {}) {
  const body = { decision: "approve", args_digest: call.args_digest, ...more };
  return key.get(await ok(client.post(`/calls/${call.id}/challenge`, body)), how);
}

const approve = async (holder, call, more = {}) =>
  world.decide(call, "approve", { ...more, assertion: await sign(holder, call, more) }, holder.client);
const confirm = async (by, { id }) =>
  by.client.post(`/passkeys/${id}/confirmation`, await show(by, "confirm", id));
const signIn = async ({ key }, at = { runtime, url: server.url }) =>
  signInWithPasskey(
    at.runtime,
    JSON.stringify(key.get(await ok(new Client(at.url).post("/passkeys/sign-in")))),
  );

async function newHolder() {
  const holder = await enrol(await newPerson());
  await ok(confirm(root, holder));
  return holder;
}

async function underPolicy(tools) {
  await ok(server.admin.put("/policy", { ...POLICY, tools: { ...POLICY.tools, ...tools } }));
  onTestFinished(async () => void (await ok(server.admin.put("/policy", POLICY))));
}

let root = await enrol(server.admin);
const ann = await newHolder();

test("only an assertion for this person, call and digest approves, with the user verified, in time", async () => {
  const [call, other] = [await hold(), await hold()];
  expect(await refusalOf(world.decide(call, "approve", {}, ann.client))).toBe("403 passkey_required");
  vi.setSystemTime(Date.now() - 301_000);
  const old = await sign(ann, call).finally(vi.useRealTimers);
  for (const assertion of [
    old,
    await sign(ann, other),
    await sign(ann, call, { args: { amount: 1 } }),
    await sign(root, call),
    await sign({ ...ann, key: root.key }, call),
    await sign(ann, call, {}, { verified: false }),
    await sign(ann, call, {}, { origin: "https://other.example" }),
    { ...(await sign({ ...ann, key: softPasskey(SITE) }, call)), id: ann.key.get({ challenge: "" }).id },
    ann.key.get(await ok(ann.client.post("/passkeys/sign-in"))),
    (await show(ann, "add")).assertion,
  ]) {
    expect(await refusalOf(world.decide(call, "approve", { assertion }, ann.client))).toBe(
      "403 passkey_refused",
    );
  }
  expect(await statusOf(call)).toBe("pending");
  expect(await events("passkey.refused")).toHaveLength(10);

  const assertion = await sign(ann, call);
  expect(await signInWithPasskey(runtime, JSON.stringify(assertion))).toEqual({ refusal: "PasskeyRefused" });
  await ok(world.decide(call, "approve", { assertion }, ann.client.at((await server.addReplica()).url)));
  await ok(world.redeem(await world.read(call)));
  await ok(world.decide(other, "deny", {}, ann.client));
});

test("an assertion signs in once, however many ask at a time", async () => {
  const json = JSON.stringify(ann.key.get(await ok(ann.client.post("/passkeys/sign-in"))));
  const results = await Promise.all([1, 2, 3].map(() => signInWithPasskey(runtime, json)));
  expect(results.filter((result) => "signInId" in result)).toHaveLength(1);
  expect(await signInWithPasskey(runtime, "{")).toEqual({ refusal: "PasskeyRefused" });
});

test("no edit, waiver, remembered approval or later policy gets round the passkey", async () => {
  const [large, small, waived] = [await hold("refund"), await hold("refund", 5), await hold("pay", 5)];
  for (const [call, amount] of [
    [large, 5],
    [small, 500],
  ]) {
    expect(await refusalOf(world.decide(call, "approve", { args: { amount } }))).toBe("403 passkey_required");
    expect(await world.read(call)).toMatchObject({ status: "pending", args: call.args });
  }
  const unedited = { args: { amount: 5 }, assertion: await sign(root, large) };
  expect(await refusalOf(world.decide(large, "approve", unedited))).toBe("403 passkey_refused");
  await ok(approve(root, small, { args: { amount: 500 } }));
  await ok(world.redeem(await world.read(small)));

  expect(waived.status).toBe("pending");
  expect((await approve(root, waived, { remember: true })).status).toBe(422);
  await underPolicy({ pay: { effect: "write" } });
  expect(await refusalOf(world.decide(waived, "approve"))).toBe("403 passkey_required");
  expect((await events("passkey.loosened")).map(({ details }) => details.loosened)).toEqual([["pay"]]);
});

test("what was approved or remembered before the policy asked for passkeys does not count", async () => {
  const session = await world.openSession();
  const [voted, approved] = [await hold("pair"), await session.submit("refund", { amount: 5 })];
  await ok(world.decide(voted, "approve", {}, ann.client));
  await ok(world.decide(approved, "approve", { remember: true }));
  const remembered = await session.submit("refund", { amount: 5 });
  expect(remembered.status).toBe("approved");
  await underPolicy({ pair: POLICY.tools.wire, refund: POLICY.tools.pay });
  for (const call of [approved, remembered])
    expect(await refusalOf(world.redeem(await world.read(call)))).toBe("403 revoked");
  expect((await session.submit("refund", { amount: 5 })).status).toBe("pending");
  expect((await ok(approve(root, voted))).status).toBe("pending");
  expect((await ok(approve(ann, voted))).status).toBe("approved");
  await ok(world.redeem(await world.read(voted)));
});

test("each vote of a quorum needs one, and a removed passkey takes its votes with it", async () => {
  const bob = await newHolder();
  const [waiting, approved] = [await hold("wire"), await hold()];
  await ok(approve(bob, waiting));
  await ok(approve(bob, approved));
  expect(await refusalOf(world.decide(waiting, "approve"))).toBe("403 passkey_required");
  expect(await needsMe(runtime, bob.client.person)).not.toContain(waiting.id);
  await underPolicy({ pay: { effect: "write" } });

  expect((await ann.client.post(`/passkeys/${bob.id}/removal`, {})).status).toBe(404);
  await ok(server.admin.post(`/passkeys/${bob.id}/removal`, {}));
  expect(await refusalOf(world.redeem(await world.read(approved)))).toBe("403 revoked");
  expect(await needsMe(runtime, bob.client.person)).toContain(waiting.id);
  expect((await ok(approve(root, waiting))).status).toBe("pending");
  const { votes } = await ok(server.admin.get(`/calls/${waiting.id}/review`));
  expect(votes.map(({ passkey }) => passkey)).toEqual(["removed", "used"]);
  expect(await signIn(bob)).toEqual({ refusal: "PasskeyRefused" });
});

test("a cookie and a password make no passkey that approves, and none unnoticed", async () => {
  await ok(server.admin.put("/notifications/slack", { token: "xoxb-test", default_channel: "#alerts" }));
  onTestFinished(async () => void (await ok(server.admin.delete("/notifications/slack"))));
  const victim = await newPerson();
  for (const shown of [{}, { password: "a guess" }])
    expect((await victim.post("/me/passkeys/options", shown)).status).toBeGreaterThan(400);
  const rogue = await enrol(victim);
  await vi.waitFor(
    () =>
      expect(slack.messages.map(({ fields }) => fields.text).join()).toContain(
        `${victim.person.email} was added`,
      ),
    10_000,
  );
  for (const person of [victim, server.admin])
    expect((await ok(person.get("/me/passkeys"))).notices.map(({ id }) => id)).toContain(rogue.id);
  const call = await hold();
  const asked = victim.post(`/calls/${call.id}/challenge`, {
    decision: "approve",
    args_digest: call.args_digest,
  });
  expect(await refusalOf(asked)).toBe("403 passkey_required");
  expect((await enrol(victim, await show(rogue, "add"))).status).toBe("waiting");
  // Removing it hides nothing.
  await ok(victim.post(`/passkeys/${rogue.id}/removal`, await show(rogue, "remove", rogue.id)));
  expect((await ok(victim.get("/me/passkeys"))).notices[0]).toMatchObject({
    id: rogue.id,
    status: "removed",
  });

  for (const path of ["/me/passkeys/options", `/passkeys/${ann.id}/removal`])
    expect(await refusalOf(ann.client.post(path, { password }))).toBe("403 passkey_required");
  expect((await enrol(ann.client, await show(ann, "add"))).status).toBe("confirmed");
  expect(await statusOf(call)).toBe("pending");
});

test("the options for a passkey serve once, in their own sign-in, and take no certificate", async () => {
  const person = await newPerson();
  const options = await ok(person.post("/me/passkeys/options", { password }));
  const spare = await ok(person.post("/me/passkeys/options", { password }));
  const add = (by, from, fmt?) =>
    by.post("/me/passkeys", { name: "Key", credential: softPasskey(SITE).create(from, fmt) });
  expect((await add(await server.signedIn(person.person.email), options)).status).toBe(403);
  expect((await add(person, options, "android-key")).status).toBe(403);
  await ok(add(person, options));
  for (const from of [options, spare]) expect((await add(person, from)).status).toBe(403);
});

test("someone with single sign-on alone needs a fresh one, and cannot sign in past the provider", async () => {
  const person = await server.addPerson();
  const age = (ms) =>
    runtime.db.prisma.signIn.updateMany({
      where: { userId: person.person.id },
      data: { expiresAt: new Date(Date.now() + 7 * 86_400_000 - ms) },
    });
  await age(301_000);
  expect((await person.post("/me/passkeys/options", {})).status).toBe(403);
  await age(0);
  expect(await signIn(await enrol(person, {}))).toEqual({ refusal: "PasskeyNeedsSignOn" });
});

test("an export proves each approval offline, and a proof fits no other event", async () => {
  const { id } = await ok(approve(ann, await hold(), { args: { amount: 7 } }));
  const event = (await events("call.approved")).find(({ resource }) => resource.id === id);
  expect(await provesVote(event)).toBe(true);
  const { passkey } = event.details;
  for (const change of [
    { actor: { id: root.holder.id } },
    { resource: { id: crypto.randomUUID() } },
    { details: { passkey, args_digest: (await hold()).args_digest } },
    { details: { ...event.details, passkey: { ...passkey, signature: passkey.client_data.slice(0, 86) } } },
  ])
    expect(await provesVote({ ...event, ...change })).toBe(false);
  const keys = createLocalJWKSet(await ok(server.admin.get("/audit/keys")));
  await vi.waitFor(async () => {
    await sealEvents(runtime);
    const report = await verifyChain((await ok(server.admin.get("/audit/chain"))).split("\n"), keys);
    expect(report.findings).toEqual([]);
    expect(report.passkeyVotes).toBeGreaterThan(0);
  }, 10_000);
});

test("an admin's cookie cannot start trust afresh; only recovery on the server can", async () => {
  const puppet = await newPerson("admin");
  const rogue = await enrol(puppet);
  expect(rogue.status).toBe("waiting");
  expect((await confirm(rogue, rogue)).status).toBe(403);
  expect(await refusalOf(server.admin.post(`/passkeys/${rogue.id}/confirmation`, { password }))).toBe(
    "403 passkey_required",
  );

  async function takeOver(url) {
    const token = new URL(url).searchParams.get("token");
    await ok(new Client(server.url).post("/invitations/accept", { token, password }));
    return enrol(await server.signedIn(ADMIN.email));
  }
  const reset = async () => (await ok(puppet.post(`/users/${root.holder.id}/invitation`))).invitation_url;
  const recover = async () => (await recoverAdmin(runtime, SITE, ADMIN.email)).url;
  expect((await takeOver(await reset())).status).toBe("waiting");
  expect(await signIn(root)).toEqual({ refusal: "PasskeyRefused" });
  await recover();
  expect((await takeOver(await reset())).status).toBe("waiting");
  root = await takeOver(await recover());
  expect(root.status).toBe("confirmed");
});

test("after a restore, no passkey works until an admin confirms it", async () => {
  vi.spyOn(console, "log").mockImplementation(() => {});
  const copy = await emptyStorage();
  const secret = { COUNTERSIGN_SECRET: runtime.secret };
  await server.restart(async (source) => {
    const file = path.join(source.dataDir, "backup.gz");
    await backup(file, { ...environmentOf(source), ...secret });
    await restore(file, { ...environmentOf(copy), ...secret });
  });
  const after = await startServer({ ...environmentOf(copy), ...secret, COUNTERSIGN_URL: SITE });
  onTestFinished(() => after.stop().then(copy.dispose));
  expect(await signIn(ann, after)).toEqual({ refusal: "PasskeyRefused" });
  const { data } = await ok(after.admin.get("/passkeys"));
  expect(new Set(data.map(({ status }) => status))).toEqual(new Set(["restored"]));
  expect((await after.admin.post(`/passkeys/${ann.id}/confirmation`, { password })).status).toBe(403);
  const own = data.find(({ holder }) => holder.email === ADMIN.email);
  await ok(after.admin.post(`/passkeys/${own.id}/confirmation`, { password }));
  await ok(confirm({ ...root, client: after.admin }, ann));
  expect(await signIn(ann, after)).toHaveProperty("signInId");
});

test.each([
  ["https://10.0.0.1", "an IP address"],
  ["http://[::1]:3000", "an IP address"],
  ["http://countersign.example", "plain HTTP"],
])("%s has no passkeys, as it is %s", (origin, cause) => {
  expect(whyNoPasskeys(origin)).toContain(cause);
});
