// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const SCOPES = {
  session: ["child"],
  principal: ["child", "samePerson", "otherAgent"],
  tenant: ["child", "samePerson", "otherAgent", "colleague"],
  agent: ["child", "samePerson", "colleague", "stranger"],
  all: ["child", "samePerson", "otherAgent", "colleague", "stranger"],
};
const names = Object.keys(SCOPES);
const limits = names.map((per) => ({ id: per, per, tools: [per], window: 3600, max: 1, then: "deny" }));
const policy = {
  tools: Object.fromEntries(names.map((name) => [name, { effect: "read" }])),
  agents: { bot: { tools: names }, other: { tools: names } },
  limits,
};
const { world } = await serveWorld(policy);

const principal = { id: "spender", tenant: "ours" };
const spender = await world.openSession({ principal });
const others = {
  child: await world.openSession({ principal, parent_id: spender.id }),
  samePerson: await world.openSession({ principal }),
  otherAgent: await world.openSession({ principal }, await world.newKey({ kind: "app", agent: "other" })),
  colleague: await world.openSession({ principal: { ...principal, id: "colleague" } }),
  stranger: await world.openSession({ principal: { ...principal, tenant: "theirs" } }),
};

test.each(Object.entries(SCOPES))("a limit per %s is shared with %j", async (tool, sharers) => {
  await ok(world.redeem(await spender.submit(tool, {})));
  const stopped = [];
  for (const [name, session] of Object.entries(others)) {
    const call = await session.submit(tool, {});
    if (call.confirmation_id) await ok(session.agent.delete(`/calls/${call.id}`));
    else stopped.push(name);
  }
  expect(stopped).toEqual(sharers);
});
