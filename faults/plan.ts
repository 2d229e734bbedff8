import type { DatabaseKind } from "@/bench/server";
import type { FaultKind } from "./history";
import { TOOLS } from "./policy";
import { Random } from "./random";

export interface PlannedFault {
  kind: FaultKind;
  /** Faults of one lane follow each other; the lanes of a round run at once. */
  lane: "process" | "database" | "control";
  delayMs: number;
  holdMs: number;
  replica?: number;
  /** The scope of a kill switch; everything, when left out. */
  tool?: string;
}

/** Past the 5 s in which an answer is due, and on both sides of the server's own time-outs. */
const FREEZES_MS = [6_500, 1_000, 4_000, 2_000];

/** The same seed gives the same rounds. Each round leaves one of two replicas running, to meet the outage. */
export function planFaults(seed: number, count: number, database: DatabaseKind): PlannedFault[][] {
  const random = new Random(seed, "plan");
  const isEmbedded = database === "embedded";
  const signal = random.deck<FaultKind>(
    isEmbedded ? ["sigkill", "sigkill", "sigkill", "sigkill", "sigterm"] : ["sigkill", "sigterm"],
  );
  const cut = random.deck<FaultKind>(["cut-listen", "cut-connections"]);
  const outage = random.deck<FaultKind>(["postgres-stop", "postgres-freeze"]);
  const flip = random.deck<FaultKind>(["kill-switch", "policy"]);
  let freezes = 0;

  function databaseFaults(): PlannedFault[] {
    const kind = outage();
    const holdMs =
      kind === "postgres-freeze"
        ? (FREEZES_MS[freezes++ % FREEZES_MS.length] as number)
        : random.between(300, 1_200);
    return [
      { kind: cut(), lane: "database", delayMs: random.between(400, 900), holdMs: 0 },
      { kind, lane: "database", delayMs: random.between(700, 1_500), holdMs },
    ];
  }

  const rounds: PlannedFault[][] = [];
  for (let left = count; left > 0; ) {
    const round: PlannedFault[] = [
      {
        kind: signal(),
        lane: "process",
        delayMs: random.between(isEmbedded ? 800 : 100, 1_800),
        holdMs: 0,
        replica: random.pick(isEmbedded ? [0] : [0, 1]),
      },
      ...(isEmbedded ? [] : databaseFaults()),
    ];
    if (!isEmbedded || rounds.length % 2 === 0) {
      round.push({
        kind: flip(),
        lane: "control",
        delayMs: random.between(300, 1_500),
        holdMs: random.between(400, 1_000),
        tool: random.chance(0.6) ? undefined : random.pick(TOOLS),
      });
    }
    rounds.push(round.slice(0, left));
    left -= round.length;
  }
  return rounds;
}
