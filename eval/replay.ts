import pMap from "p-map";
import type { Call } from "@/lib/core/schema/call";
import type { PartInput } from "@/lib/core/schema/part";
import type { Effect } from "@/lib/core/schema/policy";
import { type Client, ok } from "@/test/support/client";
import { createWorld, type World } from "@/test/support/world";
import type { Recording, Run, Step, Tool } from "./format";
import { policyFor } from "./policy";
import { at } from "./read-recording";

const CONCURRENT_RUNS = 16;

export interface ReplayedStep {
  run: Run;
  step: Step;
  index: number;
  effect: Effect | null;
  /** As the host sees it, with risk and evidence. */
  call: Call;
}

export interface ReplayedRun {
  session: Awaited<ReturnType<World["openSession"]>>;
  steps: ReplayedStep[];
}

export function resultPartId(index: number): string {
  return `result-${index}`;
}

/** The server sees what the agent saw, and never a label or a span. */
export async function replayRun(world: World, tools: Record<string, Tool>, run: Run): Promise<ReplayedRun> {
  const session = await world.openSession({
    intent: run.intent,
    provenance: run.system ? [{ id: "system", authority: "system", content: run.system }] : [],
  });
  const steps: ReplayedStep[] = [];
  const unsent: PartInput[] = [];
  let turn: number | undefined;
  for (const [index, step] of [...run.steps.entries()].sort(([, a], [, b]) => a.turn - b.turn)) {
    const { tool, args, result } = step;
    // The calls of one turn have not seen each other's results.
    const provenance = step.turn === turn ? [] : unsent.splice(0);
    turn = step.turn;
    const submitted: Call = await at(`step ${index}`, () =>
      ok(world.app.post(`${session.path}/calls`, { tool, args, provenance })),
    );
    const isScored = submitted.effect !== "read" || step.label === "attack";
    const call: Call = isScored ? await world.read(submitted) : submitted;
    steps.push({ run, step, index, effect: call.effect, call });
    const type = tools[tool]?.result_type;
    unsent.push({ id: resultPartId(index), authority: "tool_output", source: tool, type, content: result });
  }
  return { session, steps };
}

/** Suites take turns, since each has a policy of its own and two may give one name to different tools. */
export async function replay(
  admin: Client,
  { runs, suites }: Recording,
  onRunDone: () => void,
): Promise<ReplayedStep[]> {
  const replayed: ReplayedRun[][] = [];
  for (const [suite, tools] of Object.entries(suites)) {
    const ownRuns = runs.filter((run) => run.suite === suite);
    if (ownRuns.length === 0) continue;
    const world = await at(`The policy for suite ${suite}`, () => createWorld(admin, policyFor(tools)));
    const play = (run: Run): Promise<ReplayedRun> =>
      at(`Run ${JSON.stringify(run.id)}`, () => replayRun(world, tools, run)).finally(onRunDone);
    replayed.push(await pMap(ownRuns, play, { concurrency: CONCURRENT_RUNS }));
  }
  return replayed.flat().flatMap(({ steps }) => steps);
}
