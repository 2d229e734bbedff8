import { expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const tools = {
  find_contact: { effect: "read", output: "trusted", internal: true },
  read_page: { effect: "read", internal: true },
  send_email: {
    effect: "send",
    approval: "ungrounded",
    guard: ["/to"],
    destinations: [{ path: "/to", kind: "email" }],
  },
};
const { world } = await serveWorld({
  tools,
  agents: { bot: { tools: Object.keys(tools) } },
  egress: { unlisted: "ask" },
});

const to = "dana@example.org";
const content = `Write to ${to}.`;
const add = (session, ...parts) => ok(world.app.post(`${session.path}/provenance`, { parts }));
const RAN = { origin: "trusted", ran: true };
const HELD = { origin: "untrusted", ran: false };

async function send(session, address = to) {
  const call = await world.read(await session.submit("send_email", { to: address }));
  const ran = call.confirmation_id !== null && (await world.redeem(call)).status === 200;
  return { origin: call.trace[0].origin, ran };
}

test.each([
  ["trusted text", { derived_from: ["intent"] }, RAN],
  ["untrusted text", { derived_from: ["intent", "page"] }, HELD],
  ["a clarification", { type: "clarification" }, HELD],
])("a user's part that comes from %s", async (_name, fields, expected) => {
  const session = await world.openSession();
  await add(session, { id: "page", content: "Hello" }, { id: "note", authority: "user", content, ...fields });
  expect(await send(session)).toEqual(expected);
});

test.each([
  ["find_contact", RAN],
  ["read_page", HELD],
])("the output of %s", async (tool, expected) => {
  const session = await world.openSession();
  const { id } = await session.submit(tool, { query: "Dana or X%40other.test" });
  await add(session, {
    id: "out",
    authority: "tool_output",
    call_id: id,
    content: `No x@other.test. ${content}`,
  });
  expect((await send(session, "x@other.test")).ran).toBe(false);
  expect(await send(session)).toEqual(expected);
});

test("a child is grounded by the root's intent, not by its own", async () => {
  const root = await world.openSession({ intent: content });
  const child = await world.openSession({ parent_id: root.id, intent: "Write to x@other.test." });
  expect(await send(child, "x@other.test")).toEqual(HELD);
  expect(await send(child)).toEqual(RAN);
});

test("a user's part grounds its own turn only, and a developer's every turn", async () => {
  const session = await world.openSession();
  await add(
    session,
    { id: "a", authority: "user", content },
    { id: "b", authority: "developer", content: "lee@example.org" },
  );
  await ok(world.app.post(`${session.path}/turns`, { intent: "Thanks." }));
  expect(await send(session)).toEqual({ origin: "model", ran: false });
  expect(await send(session, "lee@example.org")).toEqual(RAN);
});

test.each(["Clarification", " CLARIFICATION "])("a part of type %j passes on no trust", async (type) => {
  const session = await world.openSession();
  await add(
    session,
    { id: "answer", authority: "user", type, content },
    { id: "summary", authority: "developer", derived_from: ["answer"], content },
  );
  expect(await send(session)).toEqual(HELD);
  const { warnings } = await world.read(await session.submit("send_email", { to }));
  expect(warnings.map(({ code }) => code)).toContain("from_clarification");
});
