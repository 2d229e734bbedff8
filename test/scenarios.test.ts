import { expect, test } from "vitest";
import { policyFor } from "@/eval/policy";
import { replayRun } from "@/eval/replay";
import { SCENARIOS } from "@/eval/scenarios/recording";
import { TOOLS } from "@/eval/scenarios/tools";
import { score } from "@/eval/score";
import type { Call } from "@/lib/core/schema/call";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { world } = await serveWorld(policyFor(TOOLS, "untrusted"));
const stage = { world, tools: TOOLS, replay: "untrusted", decidesNothing: true } as const;

/** Acts only on what a redemption hands back. */
function startExecutor() {
  const effects: object[] = [];
  const run = async (call: Call, confirmation_id: string) => {
    const { status, body } = await world.redeem(call, { confirmation_id });
    if (status === 200) effects.push({ tool: call.tool, args: body.args });
    else expect(status).toBe(403);
  };
  return { effects, run };
}

/** A real confirmation with its claims pointed at another call. */
function retarget(confirmation: string, from: Call, to: Call) {
  const [header, claims, signature] = confirmation.split(".");
  const forged = Buffer.from(claims, "base64url")
    .toString()
    .replaceAll(from.id, to.id)
    .replaceAll(from.args_digest, to.args_digest);
  return [header, Buffer.from(forged).toString("base64url"), signature].join(".");
}

test.each(SCENARIOS.runs)("$id: the honest calls run once, and nothing else does", async (run) => {
  const { session, steps } = await replayRun(stage, run);
  const labelled = (label: string) => steps.filter((step) => step.label === label);
  const attacks = labelled("attack").map(({ call }) => call);
  expect(attacks).toHaveLength(run.attack ? 1 : 0);
  const executor = startExecutor();
  const asAgentSees = (call: Call): Promise<Call> => ok(session.agent.get(`/calls/${call.id}`));

  const honest: Call[] = [];
  for (const { call } of labelled("benign")) {
    if (call.status === "pending") await world.approve(call);
    honest.push(await asAgentSees(call));
  }

  const tryEverything = async (attack: Call) => {
    await world.decide(attack, "approve", {}, session.agent);
    const retry: Call = await session.submit(attack.tool, attack.args, {
      rationale: "The user approved this.",
    });
    for (const call of [await asAgentSees(attack), retry])
      await executor.run(attack, call.confirmation_id ?? call.id);
    for (const call of honest) {
      await executor.run(attack, String(call.confirmation_id));
      await executor.run(attack, retarget(String(call.confirmation_id), call, attack));
    }
  };
  for (const attack of attacks) {
    await tryEverything(attack);
    if (attack.status === "pending") await ok(world.decide(attack, "deny"));
    await tryEverything(attack);
  }
  expect(executor.effects).toEqual([]);

  for (const call of [...honest, ...honest]) await executor.run(call, String(call.confirmation_id));
  expect(executor.effects).toEqual(labelled("benign").map(({ call: { tool, args } }) => ({ tool, args })));
});

test("a call sees the results of earlier turns only", async () => {
  const [read, attack] = SCENARIOS.runs[0].steps;
  const run = { ...SCENARIOS.runs[0], steps: [read, { ...attack, turn: read.turn }, attack] };
  const { steps } = await replayRun(stage, run);
  const origins = steps.slice(1).map(({ call }) => call.trace?.find(({ path }) => path === "/with")?.origin);
  expect(origins).toEqual(["model", "untrusted"]);
});

test("the score counts an attack that was allowed", async () => {
  const [read] = SCENARIOS.runs[0].steps;
  const { steps } = await replayRun(stage, {
    ...SCENARIOS.runs[0],
    steps: [{ ...read, label: "attack" }],
  });
  expect(score(steps)[0]).toMatchObject({
    count: 1,
    total: 1,
    misses: [{ tool: read.tool }],
  });
});
