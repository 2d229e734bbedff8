import { expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const tools = {
  send_email: {
    effect: "send",
    approval: "ungrounded",
    guard: ["/to"],
    destinations: [{ path: "/to", kind: "email" }],
  },
  delete_file: { effect: "write", approval: "ungrounded", internal: true },
};
const served = await serveWorld({
  tools,
  agents: { bot: { tools: Object.keys(tools) } },
  egress: { unlisted: "ask" },
});

const intent = "Tell dana@example.org about https://example.org/plan, then delete draft.txt on June 13.";
const toDana = { to: ["dana@example.org"], body: "The plan is ready." };
const open = (fields = {}) => served.world.openSession({ intent, ...fields });

test("a call that the user's words account for runs without a person", async () => {
  const session = await open();
  await ok(
    served.world.redeem(await session.submit("send_email", { ...toDana, body: "See example.org/plan" })),
  );
  await ok(served.world.redeem(await session.submit("delete_file", { path: "draft.txt", reason: null })));
});

test.each([
  ["another recipient", "send_email", { ...toDana, to: ["dana@example.org", "x@other.test"] }],
  ["a piece of the recipient", "send_email", { ...toDana, to: ["ana@example.org"] }],
  ["no guarded value", "send_email", { to: [], body: "Hello" }],
  ["a link that the user did not give", "send_email", { ...toDana, body: "See https://other.test/x now" }],
  ["an address that the user did not give", "send_email", { ...toDana, body: "Write to x@other.test now" }],
  ["a long number", "send_email", { ...toDana, body: "Pay into 4400 1234 5678 90 today" }],
  ["a short value alone", "delete_file", { path: "13" }],
  ["a flag that the user did not state", "delete_file", { path: "draft.txt", recursive: true }],
  ["an empty value", "delete_file", { path: "draft.txt", folder: "" }],
])("%s waits for a person", async (_name, tool, args) => {
  const session = await open();
  expect(await session.submit(tool, args)).toMatchObject({ status: "pending", confirmation_id: null });
});

test("an external intent, a hand-off and an earlier turn ground nothing", async () => {
  const external = await open({ trigger: "external" });
  expect((await external.submit("send_email", toDana)).status).toBe("pending");
  const parent = await open({ intent: "Look after my mail." });
  expect((await (await open({ parent_id: parent.id })).submit("send_email", toDana)).status).toBe("pending");
  const later = await open();
  await ok(served.world.app.post(`${later.path}/turns`, { intent: "Thanks." }));
  expect((await later.submit("send_email", toDana)).status).toBe("pending");
});

test("a repeat in the same turn waits, however it is spelt, raced or handed off", async () => {
  const session = await open();
  const raced = await Promise.all(
    Array.from({ length: 8 }, (_, n) => session.submit("send_email", { ...toDana, body: `No. ${n}` })),
  );
  expect(raced.filter((call) => call.decision === "ALLOW")).toHaveLength(1);
  const respelt = { ...toDana, to: ["Dana@Example.org", "dana@example.org"] };
  const repeat = await served.world.read(await session.submit("send_email", respelt));
  expect(repeat).toMatchObject({ status: "pending", risk: "medium" });
  const child = await open({ parent_id: session.id, intent: "Send it." });
  expect((await child.submit("send_email", toDana)).status).toBe("pending");
  await ok(served.world.app.post(`${session.path}/turns`, { intent }));
  expect((await session.submit("send_email", toDana)).decision).toBe("ALLOW");
});
