// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { expect, test } from "vitest";
import { limitTotals } from "@/lib/server/calls/limit-totals";
import { Prisma } from "@/lib/server/db/generated/client";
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
const { server, world } = await serveWorld(policy);
const { prisma } = server.runtime.db;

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

test("counting does not read a runaway agent's refusals", async () => {
  const refused = await spender.submit("all", {});
  expect(refused.status).toBe("denied");
  const copy = (idStart: string, changes: object) => prisma.$executeRaw`
    INSERT INTO calls SELECT copy.* FROM calls c, generate_series(1, 2000) n, jsonb_populate_record(c,
      ${JSON.stringify(changes)}::jsonb || jsonb_build_object('id', ${idStart} || lpad(n::text, 12, '0'))) copy
    WHERE c.id = ${refused.id}::uuid`;
  await copy(refused.id.slice(0, 24), {});
  // Without a past, the index on the status alone would do.
  await copy("00000000-0000-7000-8000-", { decision: "ALLOW", status: "redeemed", decided_at: new Date(0) });
  await prisma.$executeRaw`ANALYZE calls`;
  const row = await prisma.call.findUniqueOrThrow({ where: { id: refused.id } });

  const plans: string[] = [];
  const explaining = {
    $queryRaw: async (text, ...values) => {
      const plan = await prisma.$queryRaw`EXPLAIN (ANALYZE, FORMAT JSON) ${Prisma.sql(text, ...values)}`;
      plans.push(JSON.stringify(plan));
      return [];
    },
  };
  const variants = limits.flatMap((limit) => [
    { ...limit, tools: ["all"] },
    { ...limit, tools: undefined },
  ]);
  await limitTotals(explaining, variants, row, { now: new Date() });
  const discarded = plans.flatMap((plan) => [...plan.matchAll(/"Rows Removed by Filter":(\d+)/g)]);
  expect(plans).toHaveLength(variants.length);
  expect(Math.max(...discarded.map(([, rows]) => Number(rows)))).toBeLessThan(100);
});
