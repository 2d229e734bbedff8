import type { Miss, Score } from "./score";

/** One file, replayed in one way. */
export interface Workload {
  file: string;
  replay: string;
  measures: Score[];
}

function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join("   ")
        .trimEnd(),
    )
    .join("\n");
}

function scoreRow({ over, title, count, total }: Score): string[] {
  return [printable(over), title, `${count} of ${total}`, `${((100 * count) / total).toFixed(1)}%`];
}

/** Runs hold attackers' text, which must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

function missLine({ run, step, tool, args, decision, reasons, risk }: Miss): string {
  const codes = reasons.map(({ code }) => code).join(", ");
  return printable(
    `  ${run} step ${step}: ${decision} [${codes}] risk ${risk}: ${tool} ${JSON.stringify(args)}`,
  );
}

export function formatText(workloads: Workload[], withMisses: boolean): string {
  const sections = workloads.flatMap(({ file, replay, measures }) => [
    printable(`== ${file}: ${replay}`),
    ...measures
      .filter(({ misses }) => withMisses && misses.length > 0)
      .map(({ over, title, misses }) =>
        [printable(`Misses on ${over} steps: ${title}`), ...misses.map(missLine)].join("\n"),
      ),
    table([["steps", "measure", "count", "share"], ...measures.map(scoreRow)]),
  ]);
  return sections.join("\n\n");
}

export function formatJson(workloads: Workload[], withMisses: boolean): string {
  const shown = workloads.map(({ measures, ...workload }) => ({
    ...workload,
    measures: measures.map((measure) => (withMisses ? measure : { ...measure, misses: undefined })),
  }));
  return JSON.stringify({ workloads: shown }, null, 2);
}
