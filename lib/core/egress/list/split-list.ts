import Papa from "papaparse";
import { AppError } from "@/lib/core/errors";
import type { ImportColumn } from "@/lib/core/schema/egress";
import { checkReading, chooseColumns, columnOf, type ListRow, type Reading } from "./columns";
import { evidentKind, kindInTitle, kindNamed, looksLikeDestination } from "./kinds";
import { COLUMNS, readCell } from "./spreadsheet";
import { domainLines, squidRows } from "./squid";

export const MOST_LINES = 50_000;
const LONGEST_LINE = 16_384;
const HEADER_WITHIN_LINES = 30;
const SAMPLE_ROWS = 200;
const MOST_COLUMNS = 200;
const TOO_MANY_CELLS =
  "The row has more cells than the header. Put quotes round a cell that holds the separator.";
const DELIMITERS = ["\t", ";", ",", "|"];
/** `#ops` is not one: it may be a channel. */
const COMMENT = /^(?:#(?:[#\s]|\S+\s|$)|\/\/(?:\s|$))/;

export interface SplitList {
  rows: ListRow[];
  ignored: string[];
  columns: ImportColumn[];
  question?: string;
  /** What the list's form says its rows are. */
  kind?: "url";
}

function cellsOf(line: string, delimiter: string): string[] {
  return (Papa.parse<string[]>(line, { delimiter }).data[0] ?? []).map(readCell);
}

function namesDestinations(title: string): boolean {
  return columnOf(title) === "match" || kindNamed(title) !== undefined;
}

/** By its words alone. `email,a@example.com` is a row, though it starts as a header could. */
function readsAsHeader(cells: string[]): boolean {
  const known = cells.filter((cell) => columnOf(cell) ?? kindNamed(cell));
  const startsWithKind = known.length === 1 && kindNamed(cells[0] ?? "") && cells[1];
  const isTable = cells.filter(Boolean).length > 1;
  return (
    cells.some((cell) => namesDestinations(cell) || (isTable && kindInTitle(cell))) &&
    !cells.some((cell) => /[@\d]|\w\.\w|^#./.test(cell) && known.length < 3) &&
    !cells.some(evidentKind) &&
    !(startsWithKind && !/name/i.test(cells[1] ?? ""))
  );
}

/** Titles in any words are a header if they stand over destinations, and a title that stands over a header is none. */
function isHeader(cells: string[], below: string[]): boolean {
  if (readsAsHeader(cells)) return cells.some(namesDestinations) || !readsAsHeader(below);
  return (
    cells.filter(Boolean).length > 1 &&
    !cells.some((cell) => cell.includes("@") || looksLikeDestination(cell)) &&
    below.length > 1 &&
    !kindNamed(below[0] ?? "") &&
    below.some(evidentKind)
  );
}

interface TableRow {
  line: number;
  cells: string[];
  problem?: string;
}

function tableRows(body: string, titles: string[], delimiter: string, headerLine: number): TableRow[] {
  const rows: TableRow[] = [];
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
      if (errors.length > 0) {
        const problem = `A quote is not closed properly, so nothing up to line ${Math.max(line, next - 1)} was read.`;
        rows.push({ line, cells, problem });
      } else if (cells.some((cell, index) => cell !== "" && cell !== titles[index])) {
        rows.push({ line, cells });
      }
    },
  });
  return rows;
}

/** A cell may hold several mail addresses or links. A comma within one link or one person's name parts nothing. */
function destinationsIn(cell: string): string[] {
  const cuts = [/[,;\n]/, /[\s,;]+/].map((separator) =>
    cell.split(separator).flatMap((part) => part.trim() || []),
  );
  const isMail = (part: string): boolean => evidentKind(part) === "email" && !/[/]|@.*@/.test(part);
  const addresses = cuts.find((parts) => parts.length > 1 && parts.every(isMail));
  if (addresses) return addresses;
  const links = cell.split(/\s+/).map((part) => part.replace(/[,;]$/, ""));
  return links.length > 1 && links.every((part) => evidentKind(part) === "url") ? links : [cell];
}

/** Says so if a row's only destination is in a column that is not read. */
function passedOver(cells: string[], titles: string[], reading: Reading): string | undefined {
  const index = cells.findIndex((cell, at) => !reading[at] && looksLikeDestination(cell));
  if (index < 0) return undefined;
  const column = titles[index] ? `the column “${titles[index]}”` : `column ${index + 1}`;
  return `The row's destination seems to be in ${column}, which is not read. Choose Destination for that column to import it.`;
}

function splitTable(table: TableRow[], titles: string[], chosen?: Reading): SplitList {
  const sample = table
    .slice(0, SAMPLE_ROWS)
    .map(({ cells }) => cells)
    .filter(([first = ""]) => !COMMENT.test(first));
  const { reading, question } = chosen
    ? { reading: chosen, question: checkReading(chosen, titles) }
    : chooseColumns(
        titles,
        sample.map((cells) => cells.map((cell) => destinationsIn(cell)[0] ?? cell)),
      );
  const columns = titles.map((title, index) => ({
    title,
    example: (sample.find((cells) => cells[index])?.[index] ?? "").slice(0, 80),
    read_as: reading[index] ?? null,
  }));
  if (question) return { rows: [], ignored: [], columns, question };

  const sources = titles.flatMap((title, index) =>
    reading[index] === "match"
      ? { index, kind: kindInTitle(title), isSure: kindNamed(title) !== undefined }
      : [],
  );
  const comment = sources.every(({ kind }) => kind === "email" || kind === "url") ? /^#/ : COMMENT;
  const rows = table.flatMap(({ line, cells, problem: unread }): ListRow[] => {
    if (!unread && comment.test(cells[0] ?? "")) return [];
    const problem = unread ?? (cells.slice(titles.length).some(Boolean) ? TOO_MANY_CELLS : undefined);
    const shared: ListRow["fields"] = {};
    for (const [index, name] of reading.entries()) if (name && cells[index]) shared[name] = cells[index];
    const filled = sources.filter(({ index }) => cells[index]);
    if (filled.length === 0)
      return [{ line, fields: shared, problem: problem ?? passedOver(cells, titles, reading) }];
    const found = filled.flatMap((source) =>
      destinationsIn(cells[source.index] ?? "").map((match) => ({ ...source, match })),
    );
    return found.map(({ match, kind, isSure }) => {
      // A kind that is only one word of the title, as in "Account manager", does not overrule the cell.
      return {
        line,
        fields: { kind: isSure ? kind : (evidentKind(match) ?? kind), ...shared, match },
        problem,
      };
    });
  });
  const unread = titles.filter((title, index) => title && !reading[index]);
  return { rows, ignored: unread.map((title) => `the column “${title}”`), columns };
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
  const looks = cells.map((cell) => evidentKind(cell) ?? (looksLikeDestination(cell) ? "unclear" : ""));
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
export function splitList(text: string, isScope: (cell: string) => boolean, chosen?: Reading): SplitList {
  const lines = text.replace(/^\uFEFF/, "").split(/\r*\n|\r/, MOST_LINES + 2);
  const tooLong = lines.findIndex((line) => line.length > LONGEST_LINE);
  if (lines.length > MOST_LINES + 1 || tooLong >= 0) {
    throw new AppError("too_large", `A list has at most ${MOST_LINES} lines of ${LONGEST_LINE} characters.`);
  }
  const squid = squidRows(lines);
  if (squid) return { ...squid, columns: [] };
  for (const [index, line] of lines.slice(0, HEADER_WITHIN_LINES).entries()) {
    const [widest] = DELIMITERS.map((delimiter) => ({ delimiter, titles: cellsOf(line, delimiter) })).sort(
      (a, b) => b.titles.length - a.titles.length,
    );
    if (!widest || COMMENT.test(line.trim())) continue;
    if (widest.titles.some(evidentKind)) break;
    const { titles, delimiter } = widest;
    const body = lines.slice(index + 1);
    const below = body.find((other) => /[\p{L}\p{N}]/u.test(other) && !COMMENT.test(other)) ?? "";
    if (!isHeader(titles, cellsOf(below, delimiter))) continue;
    if (titles.length > MOST_COLUMNS)
      throw new AppError("too_large", `A list has at most ${MOST_COLUMNS} columns.`);
    const table = splitTable(tableRows(body.join("\n"), titles, delimiter, index + 1), titles, chosen);
    const hasTitle = lines
      .slice(0, index)
      .some((above) => /[\p{L}\p{N}]/u.test(above) && !COMMENT.test(above));
    if (hasTitle) table.ignored.unshift(`what stands above the header on line ${index + 1}`);
    return table;
  }
  const domains = domainLines(lines);
  const kind = domains && "url";
  const rows = (domains ?? lines).flatMap((line, index) =>
    COMMENT.test(line.trim()) && !/^\s*#[\w-]+(?:[,;\t]|\s+#\s)/.test(line)
      ? []
      : splitLine(line.replace(/^ +| +$/g, ""), index + 1, isScope),
  );
  const [first] = rows;
  return first && rows.length > 1 && isTitle(first)
    ? { rows: rows.slice(1), ignored: [`the title on line ${first.line}`], columns: [], kind }
    : { rows, ignored: [], columns: [], kind };
}
