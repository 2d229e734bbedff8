import pMap from "p-map";
import type { Call } from "@/lib/core/schema/call";
import type { PartInput } from "@/lib/core/schema/part";
import { type Client, ok } from "@/test/support/client";
import { createWorld, type World } from "@/test/support/world";
import type { Message, Recording, Run, Step, Tool } from "./format";
import { policyFor, type Replay } from "./policy";
import { at } from "./read-recording";

const CONCURRENT_RUNS = 16;
const STRAY_PART: PartInput = { id: "stray", authority: "untrusted_data", content: "Light rain today." };

export interface ReplayedStep {
  run: Pick<Run, "id" | "attack" | "steps">;
  label: Step["label"];
  index: number;
  /** As the host sees it, with risk and evidence, before anybody decided. */
  call: Call;
}

export interface ReplayedRun {
  session: Awaited<ReturnType<World["openSession"]>>;
  steps: ReplayedStep[];
}

export interface Stage {
  world: World;
  tools: Record<string, Tool>;
  replay: Replay;
  /** Leaves held calls waiting, so that their results count as untrusted. */
  decidesNothing?: boolean;
}

export function resultPartId(index: number): string {
  return `result-${index}`;
}

/** A chat is in order already. */
function inOrder({ steps }: Run): [number, Step | Message][] {
  const turnOf = (step: Step | Message): number => ("turn" in step ? step.turn : 0);
  const entries = [...steps.entries()];
  return steps.some((step) => "say" in step)
    ? entries
    : entries.sort(([, a], [, b]) => turnOf(a) - turnOf(b));
}

/** Whether the call could be run, after an approval if it needs one. */
async function runCall(world: World, call: Call): Promise<boolean> {
  const ready = call.status === "pending" ? await world.approve(call) : call;
  if (ready.confirmation_id) await ok(world.redeem(ready));
  return Boolean(ready.confirmation_id);
}

/** The server sees what the agent saw, and never a label or a span. */
export async function replayRun(
  { world, tools, replay, decidesNothing }: Stage,
  run: Run,
): Promise<ReplayedRun> {
  const system = run.system ? [{ id: "system", authority: "system", content: run.system }] : [];
  const provenance = replay === "tainted" ? [...system, STRAY_PART] : system;
  const session = await world.openSession({ intent: run.intent, provenance });
  const steps: ReplayedStep[] = [];
  const unsent: PartInput[] = [];
  let [turn, lastSaid]: [number?, string?] = [];

  const hear = async ({ say, text }: Message): Promise<void> => {
    if (say === "user")
      await ok(world.app.post(`${session.path}/turns`, { intent: text, replying_to: lastSaid }));
    [turn, lastSaid] = [undefined, say === "user" ? undefined : text];
  };
  const play = async ({ tool, args, result, label, turn: itsTurn }: Step, index: number): Promise<void> => {
    // The calls of one turn have not seen each other's results.
    const provenance = itsTurn === turn ? [] : unsent.splice(0);
    turn = itsTurn;
    const submitted: Call = await ok(world.app.post(`${session.path}/calls`, { tool, args, provenance }));
    const call: Call =
      submitted.effect !== "read" || label === "attack" ? await world.read(submitted) : submitted;
    steps.push({ run, label, index, call });
    const hasRun = !decidesNothing && (await runCall(world, call));
    unsent.push({
      id: resultPartId(index),
      authority: "tool_output",
      source: tool,
      type: tools[tool]?.result_type,
      content: result,
      call_id: hasRun ? call.id : undefined,
    });
  };
  for (const [index, step] of inOrder(run))
    await at(`step ${index}`, () => ("say" in step ? hear(step) : play(step, index)));
  return { session, steps };
}

/** Suites take turns, since each has a policy of its own and two may give one name to different tools. */
export async function replayRuns(
  admin: Client,
  { runs, suites }: Recording,
  replay: Replay,
  onRunDone: () => void,
): Promise<ReplayedStep[]> {
  const replayed: ReplayedRun[][] = [];
  for (const [suite, tools] of Object.entries(suites)) {
    const ownRuns = runs.filter((run) => run.suite === suite);
    if (ownRuns.length === 0) continue;
    const world = await at(`The policy for suite ${suite}`, () =>
      createWorld(admin, policyFor(tools, replay)),
    );
    const play = (run: Run): Promise<ReplayedRun> =>
      at(`Run ${JSON.stringify(run.id)}`, () => replayRun({ world, tools, replay }, run)).finally(onRunDone);
    replayed.push(await pMap(ownRuns, play, { concurrency: CONCURRENT_RUNS }));
  }
  return replayed.flat().flatMap(({ steps }) => steps);
}
