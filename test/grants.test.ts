import { expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { MAIL, POLICY } from "./support/world";

const tools = { ...POLICY.tools, wire: { effect: "write", reviewers: { quorum: 2 } } };
const policy = { ...POLICY, tools, agents: { bot: { tools: Object.keys(tools) } } };
const served = await serveWorld(policy);

async function remembered(remember: unknown) {
  const session = await served.world.openSession();
  await ok(served.world.decide(await session.submit(), "approve", { remember }));
  const [grant] = (await ok(served.world.admin.get(`/grants?session_id=${session.id}&active=true`))).data;
  return { session, grant };
}

test("every argument stays pinned unless it was freed", async () => {
  const pinned = await remembered(true);
  await ok(served.world.redeem(await pinned.session.submit()));
  expect((await pinned.session.submit("send_email", { ...MAIL, body: "Other" })).status).toBe("pending");

  const { session } = await remembered({ free: ["/body"] });
  await ok(served.world.redeem(await session.submit("send_email", { ...MAIL, body: "Other" })));
  for (const change of [
    { subject: "Other" },
    { to: ["other@example.com"] },
    { extra: 1 },
    { body: "other@example.com" },
  ]) {
    expect((await session.submit("send_email", { ...MAIL, ...change })).status).toBe("pending");
  }
  expect((await session.submit("write_note", MAIL)).status).toBe("pending");
});

test.each(["/to", "/to/0", "/missing"])("%s cannot be freed, and the call stays pending", async (pointer) => {
  const call = await (await served.world.openSession()).submit();
  expect((await served.world.decide(call, "approve", { remember: { free: [pointer] } })).status).toBe(422);
  expect((await served.world.read(call)).status).toBe("pending");
});

test("the count holds under a race, and the time limit ends it", async () => {
  const { session } = await remembered({ max_uses: 3 });
  const calls = await Promise.all(Array.from({ length: 12 }, () => session.submit()));
  expect(calls.filter((call) => call.decision === "ALLOW")).toHaveLength(3);

  const brief = await remembered({ ttl_seconds: 1 });
  await new Promise((resolve) => setTimeout(resolve, 1050));
  expect((await brief.session.submit()).status).toBe("pending");
});

test("it is not inherited by a child, nor shared with another session", async () => {
  const { session } = await remembered(true);
  expect((await (await served.world.openSession({ parent_id: session.id })).submit()).status).toBe("pending");
  expect((await (await served.world.openSession()).submit()).status).toBe("pending");
});

test("revoking stops the next call and the one that has not run yet, and all of it is audited", async () => {
  const { session, grant } = await remembered(true);
  const allowed = await session.submit();
  expect(await ok(served.world.admin.delete(`/grants/${grant.id}`))).toMatchObject({
    status: "revoked",
    uses: 1,
  });
  expect((await served.world.redeem(allowed)).body.code).toBe("revoked");
  expect((await session.submit()).status).toBe("pending");
  const { data } = await ok(served.world.admin.get("/audit?limit=1000"));
  const actions = data.filter((event) => event.session_id === session.id).map((event) => event.action);
  expect(actions).toEqual(expect.arrayContaining(["grant.created", "grant.used", "grant.revoked"]));
});

test("it never stands in for a quorum, also one that came later", async () => {
  const { world } = served;
  const call = await (await world.openSession()).submit("wire", { amount: 5 });
  expect((await world.decide(call, "approve", { remember: true })).status).toBe(422);

  const { session } = await remembered(true);
  const [survives, stopped] = [await session.submit(), await session.submit()];
  await ok(world.admin.put("/policy", policy));
  await ok(world.redeem(survives));
  await ok(
    world.admin.put("/policy", {
      ...policy,
      tools: { ...tools, send_email: { ...tools.send_email, reviewers: { quorum: 2 } } },
    }),
  );
  expect((await world.redeem(stopped)).body.code).toBe("revoked");
  expect((await session.submit()).status).toBe("pending");
});
