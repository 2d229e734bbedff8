import Big from "big.js";
import type { CompiledLimit } from "@/lib/core/gate/compiled-policy";
import type { Findings, History } from "@/lib/core/gate/types";
import type { Tx } from "@/lib/server/db/database";
import type { Control } from "@/lib/server/store/control";
import { type Entry, idBefore, readCountedCalls, type Spender, spenderKey } from "./counted-calls";
import { completeCounter, totalAhead, windowStart } from "./tallies";

/** Totals for the playground and the preview, whose draft limits may have no counter. It stores nothing. */
export class ImaginedTotals {
  private readonly read = new Map<string, Entry[]>();

  /** No call that will be asked about is from before `earliest`. */
  constructor(
    private readonly tx: Tx,
    private readonly control: Control,
    private readonly earliest: Date,
  ) {}

  /** What the calls ahead of this one add up to. */
  async ahead(
    limits: CompiledLimit[],
    call: Spender & { id: string; decidedAt: Date },
    { amounts }: Pick<Findings, "amounts">,
  ): Promise<History["counts"]> {
    const counts: History["counts"] = {};
    for (const limit of limits) {
      const counter = completeCounter(this.control, limit, call.decidedAt);
      const spender = spenderKey(limit, call, amounts.get(limit.counter));
      if (counter !== undefined) {
        counts[limit.counter] = await totalAhead(this.tx, { limit, counter, spender }, call);
        continue;
      }
      const [start, end] = [windowStart(limit, call.decidedAt).getTime(), call.decidedAt.getTime()];
      counts[limit.counter] = (await this.entriesOf(limit))
        .filter(({ at, callId }) => at > start && (at < end || (at === end && callId < call.id)))
        .reduce((sum, entry) => (entry.spender === spender ? sum.plus(entry.amount) : sum), new Big(0))
        .toFixed();
    }
    return counts;
  }

  private async entriesOf(limit: CompiledLimit): Promise<Entry[]> {
    const known = this.read.get(limit.counter);
    if (known) return known;
    const entries: Entry[] = [];
    const since = windowStart(limit, this.earliest);
    for (let after: string | null = await idBefore(this.tx, since); after !== null;) {
      const page = await readCountedCalls(this.tx, limit, { since, after });
      entries.push(...page.entries);
      after = page.next;
    }
    this.read.set(limit.counter, entries);
    return entries;
  }
}
