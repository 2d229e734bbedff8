import { expect, test } from "vitest";
import { recoverAdmin, signInWithRecoveryLink } from "@/lib/server/auth/recovery";
import { forgetOldSignIns, signIn } from "@/lib/server/auth/sign-in";
import { signInWithClaims } from "@/lib/server/auth/single-sign-on";
import { decideCall } from "@/lib/server/calls/decide-call";
import { readSettings } from "@/lib/server/config/settings";
import { Client, ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const asks = (reviewers) => ({ effect: "write", approval: "always", reviewers });
const { server, world } = await serveWorld(
  policyWith({
    pay: asks({ group: "Finance" }),
    wire: asks({ group: "treasury", quorum: 2 }),
    four_eyes: asks({ exclude_principal: true }),
    own: asks({ group: "principal" }),
  }),
);
const { admin, runtime } = server;
const PASSWORD = "a password of some length";
const change = (who, body, by = admin) => by.send("PATCH", `/users/${who.person.id}`, body);
const tokenOf = (url) => new URL(url).searchParams.get("token");
const accept = (url) =>
  new Client(server.url).post("/invitations/accept", { token: tokenOf(url), password: PASSWORD });
const reinvite = async (who) => (await ok(admin.post(`/users/${who.person.id}/invitation`))).invitation_url;
const hold = async (tool, fields = {}) => (await world.openSession(fields)).submit(tool, {});
const statusOf = async (call) => (await world.read(call)).status;
const outcome = async (who, password = PASSWORD) =>
  (await signIn(runtime, who.person.email, password)).outcome;
const throttles = async (who) =>
  (await ok(admin.get(`/audit?action=person.throttled&resource=${who.person.id}`))).data;
const withPassword = (fields = {}) => server.addPerson({ password: PASSWORD, ...fields });

test("neither an admin key nor a reviewer manages people", async () => {
  const reviewer = await server.addPerson();
  for (const caller of [await world.newKey({ kind: "admin" }), reviewer]) {
    expect((await caller.get("/users")).status).toBe(403);
    expect((await change(reviewer, { role: "admin" }, caller)).status).toBe(403);
    expect((await caller.post(`/users/${admin.person.id}/invitation`)).status).toBe(403);
  }
  expect((await ok(reviewer.get("/me"))).role).toBe("reviewer");
});

test("a principal is kept out by exclude_principal, and alone in the principal group", async () => {
  const [own, other] = [await server.addPerson(), await server.addPerson()];
  const principal = { id: "user-1", email: own.person.email.toUpperCase() };
  for (const [tool, barred, allowed] of [
    ["four_eyes", own, other],
    ["own", other, own],
  ]) {
    const call = await hold(tool, { principal });
    expect((await world.decide(call, "approve", {}, barred)).status).toBe(404);
    expect(await statusOf(call)).toBe("pending");
    expect((await world.redeem(await world.approve(call, allowed))).status).toBe(200);
  }
});

test("groups count in any case, and a decision that was let in before a change is refused", async () => {
  const who = await server.addPerson({ groups: [" FINANCE", "finance"] });
  expect(who.person.groups).toEqual(["FINANCE"]);
  expect((await world.approve(await hold("pay"), who)).status).toBe("approved");
  const call = await hold("pay");
  await ok(change(who, { groups: [] }));
  const decision = { decision: "approve", args_digest: call.args_digest };
  await expect(decideCall(runtime, { type: "person", ...who.person }, call.id, decision)).rejects.toThrow(
    "just changed",
  );
  expect((await world.decide(call, "approve", {}, who)).status).toBe(404);
  expect(await statusOf(call)).toBe("pending");
});

test("disabling ends the stream, the long poll and the cookie, which enabling does not bring back", async () => {
  const who = await withPassword({ groups: ["finance"] });
  const poll = who.get(`/calls/${(await hold("pay")).id}?wait=30`);
  const stream = await fetch(`${server.url}/api/v1/events`, { headers: who.headers });
  await ok(change(who, { disabled: true }));
  expect(await stream.text()).toContain("retry");
  expect((await poll).status).toBe(401);
  expect(await outcome(who)).toBe("refused");
  await ok(change(who, { disabled: false }));
  expect((await who.get("/me")).status).toBe(401);
  expect(await outcome(who)).toBe("signed_in");
  const events = await runtime.db.prisma.auditEvent.findMany({ where: { resourceId: who.person.id } });
  expect(events.map(({ action }) => action)).toEqual(
    expect.arrayContaining(["person.disabled", "person.enabled"]),
  );
});

test("a new invitation ends the password, the sign-ins and the earlier link, and works once", async () => {
  const who = await withPassword();
  const [first, second] = [await reinvite(who), await reinvite(who)];
  expect((await who.get("/me")).status).toBe(401);
  expect(await outcome(who)).toBe("refused");
  expect(await signInWithRecoveryLink(runtime, tokenOf(second))).toBeNull();
  for (const [link, status] of [
    [first, 403],
    [second, 200],
    [second, 403],
  ])
    expect((await accept(link)).status).toBe(status);
});

test("a password change needs the current one, ends other sign-ins, and is throttled", async () => {
  const who = await withPassword();
  const elsewhere = await server.signedIn(who.person.email);
  const attempt = async (current_password) =>
    (await who.post("/me/password", { current_password, password: "another password" })).status;
  expect(await attempt(PASSWORD)).toBe(204);
  expect((await elsewhere.get("/me")).status).toBe(401);
  expect(await outcome(who, "another password")).toBe("signed_in");
  const guesses = await Promise.all(Array.from({ length: 6 }, () => attempt(PASSWORD)));
  expect(guesses.sort()).toEqual([422, 422, 422, 422, 422, 429]);
  expect(await throttles(who)).toHaveLength(1);
});

test("a throttle is audited once, when it begins, however many attempts it turns away", async () => {
  const who = await withPassword();
  const guess = (times) => Promise.all(Array.from({ length: times }, () => outcome(who, "a guess")));
  await guess(4);
  expect(await outcome(who)).toBe("signed_in");
  expect(await throttles(who)).toEqual([]);
  expect(await guess(30)).toContain("slowed");
  await runtime.db.prisma.signInThrottle.updateMany({ data: { retryAt: new Date(Date.now() - 1000) } });
  expect(await guess(30)).toContain("refused");
  expect(await throttles(who)).toMatchObject([{ actor: { type: "anonymous" } }]);
});

test("failed attempts are forgotten an hour after the last one, and no sooner", async () => {
  const [recent, old] = [await withPassword(), await withPassword()];
  const fourGuesses = (who) => Promise.all(Array.from({ length: 4 }, () => outcome(who, "a guess")));
  await fourGuesses(old);
  await runtime.db.pool.query("UPDATE sign_in_throttles SET retry_at = retry_at - interval '61 minutes'");
  await fourGuesses(recent);
  await forgetOldSignIns(runtime);
  for (const who of [recent, old]) expect(await outcome(who, "a guess")).toBe("refused");
  expect([await outcome(recent), await outcome(old)]).toEqual(["slowed", "signed_in"]);
});

test("only active reviewers count towards a group's quorum", async () => {
  await withPassword({ groups: ["Treasury"] });
  await withPassword({ groups: ["treasury"], role: "auditor" });
  await server.addPerson({ groups: ["treasury"] });
  expect((await ok(admin.get("/groups"))).data).toContainEqual({ name: "treasury", quorum: 2, members: 1 });
});

const OIDC = {
  COUNTERSIGN_OIDC_ISSUER: "https://login.example.com/",
  COUNTERSIGN_OIDC_CLIENT_ID: "id",
  COUNTERSIGN_OIDC_CLIENT_SECRET: "secret",
  COUNTERSIGN_OIDC_DOMAIN: " @Work.Example ",
  COUNTERSIGN_OIDC_ROLE: "auditor",
};

test.each([
  [{ COUNTERSIGN_PASSWORDS: "Off" }, "no way to sign in"],
  [{ ...OIDC, COUNTERSIGN_OIDC_CLIENT_ID: "" }, "CLIENT_ID"],
  [{ ...OIDC, COUNTERSIGN_OIDC_ROLE: "admin" }, "auditor or reviewer"],
  [{ ...OIDC, COUNTERSIGN_OIDC_DOMAIN: "a.example, b.example" }, "one mail domain"],
  [{ ...OIDC, COUNTERSIGN_OIDC_ISSUER: "http://login.example.com" }, "https://"],
  [{ ...OIDC, COUNTERSIGN_OIDC_ISSUER: "https://login.microsoftonline.com/common/v2.0" }, "one tenant"],
])("the server does not start with %j", (env, cause) => expect(() => readSettings(env)).toThrow(cause));

test.each([
  ["New@Work.example", true, undefined],
  ["new@work.example", true, "OtherAccount"],
  ["a@work.example", "false", "Unverified"],
  ["admin@example.com", undefined, "Unverified"],
  ["a@wor\u212a.example", true, "Unverified"],
  ["a@sub.work.example", true, "NotInvited"],
  ["a@homework.example", true, "NotInvited"],
])("a new subject with %s, verified: %s, gets the refusal %s", async (email, email_verified, refusal) => {
  const claims = { sub: crypto.randomUUID(), email, email_verified };
  expect((await signInWithClaims(runtime, readSettings(OIDC).oidc, claims)).refusal).toBe(refusal);
});

const GOOGLE = "https://accounts.google.com";
const ENTRA = "https://login.microsoftonline.com/0c5d7e2a-1b3f-4a68-9d20-7f41e8b6c935/v2.0";

test.each([
  [ENTRA, "work.example", false, { xms_edov: true }, undefined],
  [ENTRA, "work.example", true, { xms_edov: "1" }, undefined],
  [ENTRA, "work.example", true, { xms_edov: "0" }, "Unverified"],
  [ENTRA, "work.example", true, {}, "Unverified"],
  [ENTRA, "work.example", true, { xms_edov: true, email_verified: false }, "Unverified"],
  [GOOGLE, "work.example", false, { email_verified: true, hd: "work.example" }, undefined],
  [GOOGLE, "work.example", false, { email_verified: true }, "PersonalAccount"],
  [GOOGLE, "work.example", true, { email_verified: true }, "PersonalAccount"],
  [GOOGLE, "work.example", false, { email_verified: true, hd: "other.example" }, "NotInvited"],
  [GOOGLE, "gmail.com", true, { email_verified: true }, undefined],
  [
    "https://login.example.com",
    "work.example",
    false,
    { email_verified: true, hd: "x.example" },
    "NotInvited",
  ],
])(
  "%s, an address at %s, invited: %s, with %j: refusal %s",
  async (issuer, domain, invited, flags, refusal) => {
    const [sub, { prisma }] = [crypto.randomUUID(), runtime.db];
    const email = `${sub}@${domain}`;
    if (invited) await ok(admin.post("/users", { email, name: "Invited", role: "reviewer" }));
    const { oidc } = readSettings({ ...OIDC, COUNTERSIGN_OIDC_ISSUER: issuer });
    expect((await signInWithClaims(runtime, oidc, { sub, email, ...flags })).refusal).toBe(refusal);
    expect(await prisma.signIn.count({ where: { user: { email } } })).toBe(refusal ? 0 : 1);
  },
);

test("one admin always remains, also under a race, and recovery brings another back", async () => {
  await server.addPerson({ role: "admin" });
  for (const body of [{ disabled: true }, { role: "reviewer" }])
    expect((await change(admin, body)).status).toBe(409);
  const second = await withPassword({ role: "admin" });
  const answers = await Promise.all([
    change(second, { role: "auditor" }),
    change(admin, { disabled: true }, second),
  ]);
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);
  const loser = answers[0].status === 200 ? second : admin;
  await ok(accept((await recoverAdmin(runtime, server.url, loser.person.email)).url));
  expect((await (await server.signedIn(loser.person.email)).get("/users")).status).toBe(200);
});
