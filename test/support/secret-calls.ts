// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { type Client, ok } from "./client";
import { createWorld } from "./world";

export const MARKER = "zebrafinch";
export const DEVELOPER = `${MARKER}-dev@example.com`;

const TOOLS = {
  look_up: { effect: "read" },
  pay: { effect: "write", approval: "always", reviewers: { group: "Finance" } },
  push: { effect: "write", approval: "always", reviewers: { group: "principal" } },
  reply: { effect: "write", approval: "always", reviewers: { group: "support" } },
  wire: { effect: "write", approval: "always" },
};

export const SECRET_POLICY = {
  tools: TOOLS,
  agents: { bot: { tools: Object.keys(TOOLS) } },
  rules: [{ id: "large", tools: ["wire"], when: "has(args.large)", then: "ask", group: "finance" }],
};

/** Calls of finance's and of a developer's, in every state, with the marker in all that is theirs. */
export async function makeSecretCalls(admin: Client, finance: Client) {
  const world = await createWorld(admin, SECRET_POLICY);
  const session = await world.openSession({
    principal: { id: `${MARKER}-id`, tenant: `${MARKER}-tenant`, email: DEVELOPER },
    intent: `${MARKER} intent`,
    provenance: [{ id: `${MARKER}-part`, source: `${MARKER} source`, content: `${MARKER} content` }],
  });
  const submit = (tool: string, args = {}) =>
    session.submit(tool, { text: `${MARKER} argument`, ...args }, { rationale: `${MARKER} rationale` });
  const comment = `${MARKER} comment`;
  const [denied, withdrawn, ran] = [
    await submit("pay"),
    await submit("pay"),
    await submit("pay", { again: true }),
  ];
  await ok(world.decide(denied, "deny", { comment }, finance));
  await ok(session.agent.delete(`/calls/${withdrawn.id}`));
  await ok(world.decide(ran, "approve", { comment, remember: true }, finance));
  await ok(world.redeem(await world.read(ran)));
  await ok(world.executor.post(`/calls/${ran.id}/outcome`, { ok: true, summary: `${MARKER} outcome` }));
  const calls = {
    waiting: await submit("pay"),
    own: await submit("push"),
    byRule: await submit("wire", { large: true }),
    remembered: await submit("pay", { again: true }),
    allowed: await submit("look_up"),
    refused: await submit(`${MARKER}_tool`),
    denied,
    withdrawn,
    ran,
  };
  const [grant] = (await ok(admin.get(`/grants?session_id=${session.id}`))).data;
  return { world, session, calls, grant };
}
