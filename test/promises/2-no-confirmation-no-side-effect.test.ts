import { setTimeout as sleep } from "node:timers/promises";
import { decodeJwt, decodeProtectedHeader, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { ok } from "../support/client";
import { policyWith, serveWorld } from "../support/serve-world";
import { MAIL } from "../support/world";

const { server, world } = await serveWorld(policyWith({ brief: { effect: "read", redeem_within: 1 } }));
const replica = await server.addReplica();
const session = await world.openSession();
const approved = async () => world.approve(await session.submit());

test("50 racing redemptions, over two replicas, give one success", async () => {
  const call = await approved();
  const answers = await Promise.all(
    Array.from({ length: 50 }, (_, n) =>
      world.redeem(call, {}, world.executor.at(n % 2 ? replica.url : server.url)),
    ),
  );
  expect(answers.filter((answer) => answer.status === 200)).toHaveLength(1);
  expect(answers.filter((answer) => answer.body.code === "already_used")).toHaveLength(49);
});

test("two racing reviewers give one decision", async () => {
  const second = (await server.addPerson()).at(replica.url);
  for (let round = 0; round < 5; round++) {
    const call = await session.submit();
    const [yes, no] = await Promise.all([
      world.decide(call, "approve"),
      world.decide(call, "deny", {}, second),
    ]);
    expect([yes.status, no.status].sort()).toEqual([200, 409]);
    expect((await world.read(call)).status).toBe(yes.status === 200 ? "approved" : "denied");
  }
});

test("approving one of three parallel calls leaves two pending", async () => {
  const calls = await Promise.all([session.submit(), session.submit(), session.submit()]);
  const waiting = session.agent.at(replica.url).get(`/calls/${calls[1].id}?wait=30`);
  await world.approve(calls[1]);
  await ok(world.redeem(await ok(waiting)));
  const pending = { status: "pending", confirmation_id: null };
  expect(await Promise.all(calls.map(world.read))).toMatchObject([pending, { status: "redeemed" }, pending]);
});

test("changed arguments or another tool are refused, and the confirmation is not used up", async () => {
  const call = await approved();
  const { body: _body, ...shorter } = MAIL;
  for (const change of [
    { args: { ...MAIL, to: ["other@example.com"] } },
    { args: { ...MAIL, bcc: null } },
    { args: { ...MAIL, body: `${MAIL.body}\u200b` } },
    { args: shorter },
    { tool: "write_note" },
  ]) {
    expect(await world.redeem(call, change)).toMatchObject({ status: 403, body: { code: "mismatch" } });
  }
  await ok(world.redeem(call, { args: Object.fromEntries(Object.entries(MAIL).reverse()) }));
});

test("forged confirmations are invalid", async () => {
  const call = await approved();
  const pending = await session.submit();
  const [head, , signature] = call.confirmation_id.split(".");
  const claims = decodeJwt(call.confirmation_id);
  const { kid } = decodeProtectedHeader(call.confirmation_id);
  const { keys } = await (await fetch(`${server.url}/.well-known/jwks.json`)).json();
  const { privateKey } = await generateKeyPair("EdDSA");
  for (const confirmation_id of [
    "",
    call.id,
    `${head}.${Buffer.from(JSON.stringify({ ...claims, call_id: pending.id })).toString("base64url")}.${signature}`,
    new UnsecuredJWT(claims).encode(),
    await new SignJWT(claims).setProtectedHeader({ alg: "EdDSA", kid }).sign(privateKey),
    await new SignJWT(claims)
      .setProtectedHeader({ alg: "HS256", kid })
      .sign(Buffer.from(keys[0].x, "base64url")),
  ]) {
    expect(await world.redeem(call, { confirmation_id })).toMatchObject({
      status: 403,
      body: { code: "invalid" },
    });
  }
  await ok(world.redeem(call));
});

test("an expired confirmation is refused", async () => {
  const call = await session.submit("brief", {});
  await sleep(Date.parse(call.expires_at) - Date.now() + 20);
  expect((await world.redeem(call)).body.code).toBe("expired");
});

test("only a key for this tool or this agent redeems", async () => {
  const call = await approved();
  for (const spec of [
    { kind: "executor", tools: ["write_note"] },
    { kind: "app", agent: "other" },
  ]) {
    expect((await world.redeem(call, {}, await world.newKey(spec))).body.code).toBe("invalid");
  }
  await ok(world.redeem(call, {}, world.app));
});

test("only the same key's retry with the same Idempotency-Key gets the first answer", async () => {
  const call = await approved();
  const retry = { "idempotency-key": "attempt-1" };
  const first = await ok(world.redeem(call, {}, world.executor, retry));
  expect(await ok(world.redeem(call, {}, world.executor.at(replica.url), retry))).toEqual(first);
  for (const answer of [
    await world.redeem(call),
    await world.redeem(call, {}, world.app, retry),
    await world.redeem(call, {}, world.executor, { "idempotency-key": "attempt-2" }),
  ]) {
    expect(answer.body.code).toBe("already_used");
  }
});
