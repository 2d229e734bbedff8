// A tally is one spender's share of a counter. It is kept as an entry for each call and totals for spans of
// time, so reading it costs the same however many calls its window holds. The SQL is in functions.sql.

import type { CompiledLimit } from "@/lib/core/gate/compiled-policy";
import type { Findings } from "@/lib/core/gate/types";
import type { Tx } from "@/lib/server/db/database";
import type { Step } from "@/lib/server/store/commit";
import type { Control, Moment } from "@/lib/server/store/control";
import { type Entry, type Spender, spenderKey } from "./counted-calls";

export interface Tally {
  limit: CompiledLimit;
  counter: number;
  spender: string;
}

export function windowStart(limit: CompiledLimit, end: Date): Date {
  return new Date(end.getTime() - limit.window * 1000);
}

/** The limit's counter, if it holds every call of the window that ends then. */
export function completeCounter(control: Control, limit: CompiledLimit, end: Date): number | undefined {
  const counter = control.counters.get(limit.counter);
  return counter?.isComplete && counter.countedFrom <= windowStart(limit, end) ? counter.id : undefined;
}

/** One for each counter. Undefined if any is still being counted. */
export function talliesOf(
  { control, now }: Moment,
  limits: CompiledLimit[],
  spender: Spender,
  { amounts }: Pick<Findings, "amounts">,
): Tally[] | undefined {
  const tallies = new Map<number, Tally>();
  for (const limit of limits) {
    const counter = completeCounter(control, limit, now);
    if (counter === undefined) return undefined;
    tallies.set(counter, { limit, counter, spender: spenderKey(limit, spender, amounts.get(limit.counter)) });
  }
  return [...tallies.values()];
}

/** Their totals, in order. With `lock`, they stay true until the step ends, so that a call may join them. */
export async function readTallies(
  { tx, now }: { tx: Tx; now: Date },
  tallies: Tally[],
  lock: boolean,
): Promise<string[]> {
  if (tallies.length === 0) return [];
  const starts = tallies.map(({ limit }) => String(windowStart(limit, now).getTime()));
  const [row] = await tx.$queryRaw<{ totals: string[] }[]>`
    SELECT read_tallies(${tallies.map(({ counter }) => counter)}::int[], ${tallies.map(({ spender }) => spender)}::text[],
      ${starts}::text[]::bigint[], ${lock}) AS totals`;
  return row?.totals ?? [];
}

/** What the calls ahead of this one add up to, for a call that was decided before the limit was there. */
export async function totalAhead(
  tx: Tx,
  { limit, counter, spender }: Tally,
  call: { id: string; decidedAt: Date },
): Promise<string> {
  const [start, at] = [windowStart(limit, call.decidedAt), call.decidedAt].map((time) =>
    String(time.getTime()),
  );
  const [row] = await tx.$queryRaw<{ total: string }[]>`
    SELECT total_ahead(${counter}::int, ${spender}, ${start}::text::bigint, ${at}::text::bigint, ${call.id}::uuid)::text AS total`;
  return row?.total ?? "0";
}

/** A call that has an entry already is left as it is. The step must wait for no other row afterwards. */
export async function addEntries(tx: Tx, entries: (Entry & { counter: number })[]): Promise<void> {
  if (entries.length === 0) return;
  const rows = entries.map(({ callId, counter, spender, at, amount }) => ({
    call_id: callId,
    counter,
    spender,
    at,
    amount,
  }));
  await tx.$executeRaw`SELECT add_limit_entries(${JSON.stringify(rows)}::jsonb)`;
}

const released = new WeakMap<Tx, string[]>();

/** These calls can never run, and so count no more. One statement at the step's end takes its rows in order. */
export function releaseEntries(step: Step, callIds: string[]): void {
  if (step.control.counters.size === 0 || callIds.length === 0) return;
  const earlier = released.get(step.tx);
  if (earlier) return void earlier.push(...callIds);
  const all = [...callIds];
  released.set(step.tx, all);
  step.beforeCommit(() => step.tx.$executeRaw`SELECT release_limit_entries(${all}::uuid[])`);
}
