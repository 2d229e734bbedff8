import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { fullPath } from "@/lib/server/api/endpoint";
import { ENDPOINTS } from "@/lib/server/api/endpoints";
import { ok } from "../support/client";
import { policyWith, serveWorld } from "../support/serve-world";

const { server, world, dump } = await serveWorld(
  policyWith({ pay: { effect: "write", reviewers: { group: "finance", quorum: 2 } } }),
);
const session = await world.openSession();

test("the reviewer and the executor get every argument in full", async () => {
  const args = JSON.parse('{"__proto__":{"admin":true},"":null,"hidden":"a\\u200b\\u202eb"}');
  args.long = "word ".repeat(20_000);
  const call = await session.submit("write_note", args);
  const review = await ok(server.admin.get(`/calls/${call.id}/review`));
  expect(JSON.stringify(review.call.args)).toBe(JSON.stringify(args));
  const redeemed = await ok(world.redeem(await world.approve(review.call)));
  expect(JSON.stringify(redeemed.args)).toBe(JSON.stringify(args));
});

test("the digest is the SHA-256 of the RFC 8785 form", async () => {
  const body = '{"tool":"write_note","args":{ "b": 1.50, "a": ["\\u00e9", 1e3] }}';
  const call = await ok(session.agent.post(`${session.path}/calls`, body));
  expect(call.args_digest).toBe(createHash("sha256").update('{"a":["é",1000],"b":1.5}').digest("hex"));
});

test("a decision on another digest, or on none, changes nothing", async () => {
  const call = await session.submit("write_note", { text: "one" });
  const { args_digest } = await session.submit("write_note", { text: "two" });
  const before = await dump();
  expect((await world.decide(call, "approve", { args_digest })).status).toBe(409);
  expect((await world.decide(call, "approve", { args_digest: undefined })).status).toBe(422);
  expect(await dump()).toEqual(before);
});

test("a quorum counts each member of the group once, and people get no confirmation", async () => {
  const call = await session.submit("pay", { amount: 5 });
  const member = () => server.addPerson({ groups: ["finance"] });
  const first = await member();
  expect((await world.decide(call, "approve")).status).toBe(403);
  const votes = await Promise.all([1, 2].map(() => world.decide(call, "approve", {}, first)));
  expect(votes.map((vote) => vote.status).sort()).toEqual([200, 409]);
  expect((await world.read(call)).status).toBe("pending");
  const decided = await ok(world.decide(call, "approve", {}, await member()));
  expect(decided).toMatchObject({ status: "approved", confirmation_id: null });
});

test("no GET changes anything", async () => {
  const calls = [await session.submit(), await session.submit("read_email", { id: "message-1" })];
  const holders = [server.admin, world.app, session.agent, await world.newKey({ kind: "admin" })];
  const before = await dump();
  for (const endpoint of ENDPOINTS.filter(({ method }) => method === "GET")) {
    const statuses: number[] = [];
    for (const [call, decision] of calls.flatMap((one) => [
      [one, "approve"],
      [one, ""],
    ])) {
      // A list takes `decision` for a filter, and refuses "approve".
      const query = `?decision=${decision}&args_digest=${call.args_digest}&engaged=true`;
      for (const { headers } of holders) {
        const response = await fetch(server.url + fullPath(endpoint).replace("{id}", call.id) + query, {
          headers,
        });
        await response.body?.cancel();
        statuses.push(response.status);
      }
    }
    if (!endpoint.path.includes("{") || endpoint.path.startsWith("/calls/")) {
      expect(statuses, endpoint.path).toContain(200);
    }
    expect(await dump(), endpoint.path).toEqual(before);
  }
  expect((await server.admin.get(`/calls/${calls[0].id}/decision?decision=approve`)).status).toBe(405);
});
