import type { Miss, Report, Score } from "./score";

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

function scoreRow({ over, title, count, total, target, met }: Score): string[] {
  const share = total === 0 ? "-" : `${((100 * count) / total).toFixed(1)}%`;
  const verdict = met === null ? "no steps" : met ? "met" : "MISSED";
  return [over, title, `${count} of ${total}`, share, `${target.bound} ${target.percent}%`, verdict];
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

export function formatText({ measures, honest_decisions }: Report, withMisses: boolean): string {
  const missed = measures.filter(({ misses }) => withMisses && misses.length > 0);
  const decisions = Object.entries(honest_decisions).sort();
  return [
    ...missed.map(({ over, title, misses }) =>
      [`Misses on ${over} steps: ${title}`, ...misses.map(missLine)].join("\n"),
    ),
    table([["steps", "measure", "count", "share", "target"], ...measures.map(scoreRow)]),
    table([["decision", "honest steps"], ...decisions.map(([decision, count]) => [decision, String(count)])]),
  ].join("\n\n");
}

export function formatJson(report: Report, withMisses: boolean): string {
  const measures = report.measures.map((measure) =>
    withMisses ? measure : { ...measure, misses: undefined },
  );
  return JSON.stringify({ ...report, measures }, null, 2);
}
