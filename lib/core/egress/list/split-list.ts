import Papa from "papaparse";
import { AppError } from "@/lib/core/errors";
import { evidentKind, foldWord, kindNamed } from "./kinds";
import { COLUMNS, type ColumnName, readCell } from "./spreadsheet";

export const MOST_LINES = 50_000;
const LONGEST_LINE = 16_384;
const HEADER_WITHIN_LINES = 30;
const DELIMITERS = ["\t", ";", ",", "|"];
/** `#ops` is not one: it may be a channel. */
const COMMENT = /^(?:#(?:[#\s]|\S+\s|$)|\/\/(?:\s|$))/;

const TITLES: Record<ColumnName, RegExp> = {
  kind: /^(?:kind|type)$/,
  match: /^(?:match|destinations?|address(?:es)?|entry|value|pattern|domains?|recipients?)$/,
  agent: /^agent(?:name)?$/,
  tool: /^tool(?:name)?$/,
  expires_at: /^(?:expir[a-z]*(?:\(utc\))?|(?:valid)?until|validt(?:o|hrough)|enddate)$/,
  note: /^(?:notes?|comments?|description|reason)$/,
};

export interface ListRow {
  line: number;
  fields: Partial<Record<ColumnName, string>>;
  problem?: string;
}

export interface SplitList {
  rows: ListRow[];
  ignored: string[];
}

function cellsOf(line: string, delimiter: string): string[] {
  return (Papa.parse<string[]>(line, { delimiter }).data[0] ?? []).map(readCell);
}

function columnOf(title: string): ColumnName | undefined {
  return COLUMNS.find((column) => TITLES[column].test(foldWord(title)));
}

function namesDestinations(title: string): boolean {
  return columnOf(title) === "match" || kindNamed(title) !== undefined;
}

/** `email,a@example.com` is a row, though it starts as a header could. */
function isHeader(cells: string[]): boolean {
  const known = cells.filter((cell) => columnOf(cell) ?? kindNamed(cell));
  const startsWithKind = known.length === 1 && kindNamed(cells[0] ?? "") && cells[1];
  return (
    cells.some(namesDestinations) &&
    !cells.some((cell) => /[@\d]|\w\.\w|^#./.test(cell) && known.length < 3) &&
    !cells.some(evidentKind) &&
    !(startsWithKind && !/name/i.test(cells[1] ?? ""))
  );
}

function readHeader(titles: string[], line: number): (ColumnName | undefined)[] {
  const named = titles.map(columnOf);
  const columns = named.includes("match")
    ? named
    : titles.map((title, index) => named[index] ?? (kindNamed(title) && "match"));
  const twice = columns.find((column, index) => column && columns.indexOf(column) < index);
  if (twice) {
    const both = titles.filter((_, index) => columns[index] === twice).join("” and “");
    throw new AppError(
      "invalid_request",
      `Line ${line}: “${both}” could each be the ${twice} column. Keep one.`,
    );
  }
  return columns;
}

function splitTable(body: string, titles: string[], delimiter: string, headerLine: number): SplitList {
  const columns = readHeader(titles, headerLine);
  const kind = kindNamed(titles[columns.indexOf("match")] ?? "");
  const rows: ListRow[] = [];
  let next = headerLine + 1;
  let start = 0;
  Papa.parse<string[]>(body, {
    delimiter,
    newline: "\n",
    step({ data, errors, meta }) {
      const line = next;
      next += body.slice(start, meta.cursor).split("\n").length - 1;
      start = meta.cursor;
      const cells = data.map(readCell);
      const isBlank = cells.every((cell, index) => cell === "" || cell === titles[index]);
      const isComment = (kind === "email" || kind === "url" ? /^#/ : COMMENT).test(cells[0] ?? "");
      if (errors.length === 0 && (isBlank || isComment)) return;
      const fields: ListRow["fields"] = { kind };
      for (const [index, column] of columns.entries())
        if (column && cells[index]) fields[column] = cells[index];
      let problem: string | undefined;
      if (cells.slice(titles.length).some(Boolean)) {
        problem = "The row has more cells than the header. Put quotes round a cell that holds the separator.";
      }
      if (errors.length > 0)
        problem = `A quote is not closed properly, so nothing up to line ${Math.max(line, next - 1)} was read.`;
      rows.push({ line, fields, problem });
    },
  });
  const unread = titles.filter((title, index) => title && !columns[index]);
  return { rows, ignored: unread.map((title) => `the column “${title}”`) };
}

/** Without a header, a line is destinations of one kind, or one destination with perhaps its kind and a note. */
function splitLine(text: string, line: number, isScope: (cell: string) => boolean): ListRow[] {
  const [, content = text, comment] = /^(.*?\S)\s+#\s+(.*)$/.exec(text) ?? [];
  // The quotes of `"Kim, Lee" <lee@example.com>` are not CSV's.
  const plain = content.replace(/"[^"]*" *(?=<[^<>@]+@)/g, "");
  const unquoted = plain.replace(/"[^"]*"/g, "");
  const isOneNumber = /^\d+,\d+e\+?\d+$/i.test(plain);
  const delimiter = DELIMITERS.find((one) => !isOneNumber && unquoted.includes(one)) ?? "\t";
  const all = cellsOf(plain, delimiter);
  if (all.length === COLUMNS.length && kindNamed(all[0] ?? "")) {
    return [
      { line, fields: Object.fromEntries(COLUMNS.map((column, index) => [column, all[index] || undefined])) },
    ];
  }
  const filled = all.filter(Boolean);
  const kind = filled.length > 1 ? filled.find(kindNamed) : undefined;
  const cells = filled.filter((cell) => cell !== kind);
  const looks = cells.map(
    (cell) => evidentKind(cell) ?? (/^#\S+$|^\S+\.\p{L}+$|^\d{6,}$/u.test(cell) ? "unclear" : ""),
  );
  if (cells.length < 2 || looks.every((look) => look && look === looks[0])) {
    return cells.map((match) => ({ line, fields: { kind, match, note: comment } }));
  }
  const [match, note = ""] = !looks[0] && looks[1] ? cells.toReversed() : cells;
  if (cells.length === 2 && !looks.every(Boolean) && !isScope(note))
    return [{ line, fields: { kind, match, note } }];
  const problem = `It is not clear what each cell is. Add a header row, with any of ${COLUMNS.join(", ")}.`;
  return [{ line, fields: { match: text }, problem }];
}

function isTitle({ fields: { kind, match = "" } }: ListRow): boolean {
  return !kind && !evidentKind(match) && !match.includes("@") && /\p{L}{2}:?\s+\p{L}{2}|:$/u.test(match);
}

/** Cuts a list or a table into rows. A cell that `isScope` is never taken for a note, which would widen its entry. */
export function splitList(text: string, isScope: (cell: string) => boolean): SplitList {
  const lines = text.replace(/^\uFEFF/, "").split(/\r*\n|\r/, MOST_LINES + 2);
  const tooLong = lines.findIndex((line) => line.length > LONGEST_LINE);
  if (lines.length > MOST_LINES + 1 || tooLong >= 0) {
    throw new AppError("too_large", `A list has at most ${MOST_LINES} lines of ${LONGEST_LINE} characters.`);
  }
  for (const [index, line] of lines.slice(0, HEADER_WITHIN_LINES).entries()) {
    const [widest] = DELIMITERS.map((delimiter) => ({ delimiter, titles: cellsOf(line, delimiter) })).sort(
      (a, b) => b.titles.length - a.titles.length,
    );
    if (!widest || COMMENT.test(line.trim())) continue;
    if (widest.titles.some(evidentKind)) break;
    if (!isHeader(widest.titles)) continue;
    const table = splitTable(lines.slice(index + 1).join("\n"), widest.titles, widest.delimiter, index + 1);
    const hasTitle = lines
      .slice(0, index)
      .some((above) => /[\p{L}\p{N}]/u.test(above) && !COMMENT.test(above));
    if (hasTitle) table.ignored.unshift(`what stands above the header on line ${index + 1}`);
    return table;
  }
  const rows = lines.flatMap((line, index) =>
    COMMENT.test(line.trim()) && !/^\s*#[\w-]+(?:[,;\t]|\s+#\s)/.test(line)
      ? []
      : splitLine(line.replace(/^ +| +$/g, ""), index + 1, isScope),
  );
  const [first] = rows;
  return first && rows.length > 1 && isTitle(first)
    ? { rows: rows.slice(1), ignored: [`the title on line ${first.line}`] }
    : { rows, ignored: [] };
}
