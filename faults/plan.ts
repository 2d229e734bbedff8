import type { DatabaseKind } from "@/bench/server";
import type { ClockStep, FaultKind } from "./history";
import { TOOLS } from "./policy";
import { Random } from "./random";

/** Faults of one lane follow each other; the lanes of a round run at once. */
type Lane = "process" | "database" | "control" | "clock";

export interface PlannedFault {
  kind: FaultKind;
  lane: Lane;
  delayMs: number;
  holdMs: number;
  replica?: number;
  /** The scope of a kill switch; everything, when left out. */
  tool?: string;
  step?: ClockStep;
}

/** Past the 5 s in which an answer is due, and on both sides of the server's own time-outs. */
const FREEZES_MS = [6_500, 500, 1_000, 4_000, 300, 2_000, 700];
/** The largest is past the 15 minutes for which a confirmation lasts. */
const STEPS_MS = [2_000, 5_000, 60_000, 1_200_000];

/** The same seed gives the same rounds. Each round leaves one of two replicas running, to meet the outage. */
export function planFaults(
  seed: number,
  count: number,
  database: DatabaseKind,
  without: readonly string[] = [],
): PlannedFault[][] {
  const random = new Random(seed, "plan");
  const isEmbedded = database === "embedded";
  const replicas = isEmbedded ? [0] : [0, 1];
  const deck = (...kinds: FaultKind[]): (() => FaultKind | undefined) =>
    random.deck(kinds.filter((kind) => !without.includes(kind)));
  const signal = isEmbedded
    ? deck("sigkill", "sigkill", "cut-revocation", "sigterm")
    : deck("sigkill", "cut-revocation", "sigterm");
  const cut = deck("cut-listen", "cut-connections");
  const outage = deck("postgres-stop", "postgres-freeze");
  const flip = deck("kill-switch", "policy");
  const step = deck("clock-back", "clock-forward");
  const stepSize = random.deck(STEPS_MS);
  let freezes = 0;

  function detailsOf(kind: FaultKind): Omit<PlannedFault, "kind"> {
    const timed = (lane: Lane, delayMs: number, holdMs = 0): Omit<PlannedFault, "kind"> => ({
      lane,
      delayMs: random.between(delayMs / 3, delayMs),
      holdMs: random.between(holdMs / 3, holdMs),
    });
    switch (kind) {
      case "sigkill":
      case "sigterm":
      case "cut-revocation":
        return { ...timed("process", isEmbedded ? 2_500 : 1_200), replica: random.pick(replicas) };
      case "cut-listen":
      case "cut-connections":
        return timed("database", 450);
      case "postgres-stop":
        return timed("database", 600, 600);
      case "postgres-freeze":
        return { ...timed("database", 600), holdMs: FREEZES_MS[freezes++ % FREEZES_MS.length] as number };
      case "kill-switch":
      case "policy":
        return { ...timed("control", 1_500, 600), tool: random.chance(0.6) ? undefined : random.pick(TOOLS) };
      case "clock-back":
      case "clock-forward":
        return {
          ...timed("clock", 600, 1_200),
          step: {
            replicas: random.chance(0.5) ? replicas : [random.pick(replicas)],
            offsetMs: kind === "clock-back" ? -stepSize() : stepSize(),
          },
        };
    }
  }

  const decks = isEmbedded
    ? [signal, flip, step, step]
    : [signal, cut, cut, outage, flip, flip, step, step, step];
  const rounds: PlannedFault[][] = [];
  for (let left = count; left > 0;) {
    const round = decks.flatMap((deal) => deal() ?? []).map((kind) => ({ kind, ...detailsOf(kind) }));
    if (round.length === 0) throw new Error("Every kind of fault is left out.");
    rounds.push(round.slice(0, left));
    left -= round.length;
  }
  return rounds;
}
