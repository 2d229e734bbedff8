// Which column of a table holds what, judged by its title and by its cells.
import { fieldError } from "@/lib/core/errors";
import type { ColumnName } from "@/lib/core/schema/egress";
import { evidentKind, foldWord, kindInTitle, kindNamed, looksLikeDestination } from "./kinds";
import { COLUMNS } from "./spreadsheet";

/** For each column of a table, what it is read as. */
export type Reading = (ColumnName | null)[];

export interface ListRow {
  line: number;
  fields: Partial<Record<ColumnName, string>>;
  problem?: string;
}

const TITLES: Record<ColumnName, RegExp> = {
  kind: /^(?:kind|type)$/,
  match: /^(?:match|destinations?|address(?:es)?|entry|value|pattern|domains?|recipients?)$/,
  agent: /^agents?(?:name)?$/,
  tool: /^tools?(?:name)?$/,
  expires_at:
    /^(?:contract|agreement|access|approval)?(?:expir[a-z]*|(?:valid)?until|validt(?:o|hrough)|end(?:s|date)?)(?:\(utc\))?$/,
  note: /^(?:notes?|comments?|description|reason)$/,
};

export function columnOf(title: string): ColumnName | undefined {
  return COLUMNS.find((column) => TITLES[column].test(foldWord(title)));
}

interface Column {
  index: number;
  title: string;
  /** Some of its filled cells. */
  cells: string[];
}

function mostly({ cells }: Column, fits: (cell: string) => unknown): boolean {
  return cells.length > 0 && cells.filter(fits).length * 2 >= cells.length;
}

/** The columns that could hold the destinations, of the likeliest sort that there is. */
function destinationColumns(columns: Column[], hasKinds: boolean): Column[] {
  const general = columns.filter(({ title }) => columnOf(title) === "match");
  const untitled = columns.filter(({ title }) => !columnOf(title));
  const ofKind = untitled.filter(({ title }) => kindInTitle(title));
  const sorts = [
    general.filter(({ title }) => foldWord(title) === "match"),
    // "Address" is as often a street as a mailbox, and "Value" a sum.
    general.filter(
      (column) => hasKinds || mostly(column, (cell) => looksLikeDestination(cell) && !/^\d+$/.test(cell)),
    ),
    ofKind.filter((column) => mostly(column, looksLikeDestination)),
    untitled.filter((column) => mostly(column, evidentKind)),
    [...general, ...ofKind.filter(({ title }) => kindNamed(title))],
    ofKind,
  ];
  const found = sorts.find((sort) => sort.length > 0) ?? [];
  // Beside websites or account numbers, single mailboxes allow the least.
  const mail = found.filter((column) => mostly(column, (cell) => evidentKind(cell) === "email"));
  return mail.length === 1 ? mail : found;
}

/** How to read each column. With a `question`, someone must choose before anything is read. */
export function chooseColumns(titles: string[], sample: string[][]): { reading: Reading; question?: string } {
  const columns = titles.map((title, index) => ({
    index,
    title,
    cells: sample.flatMap((row) => row[index] || []),
  }));
  const titled = (name: ColumnName): Column[] => columns.filter(({ title }) => columnOf(title) === name);
  // A vendor's "Type" is not a kind of destination.
  const kinds = titled("kind").filter(
    ({ title, cells }) => foldWord(title) === "kind" || cells.some(kindNamed),
  );
  const candidates: [ColumnName, string, Column[]][] = [
    ["match", "destinations", destinationColumns(columns, kinds.length > 0)],
    ["kind", "kind", kinds],
    ["agent", "agent", titled("agent")],
    ["tool", "tool", titled("tool")],
    ["expires_at", "expiry", titled("expires_at")],
    ["note", "note", titled("note").slice(0, 1)],
  ];
  const reading: Reading = titles.map(() => null);
  let question: string | undefined;
  for (const [name, words, found] of candidates) {
    const [first, second] = found;
    if (second)
      question ??= `“${found.map(({ title }) => title).join("” and “")}” could each hold the ${words}. Choose which to read.`;
    else if (first) reading[first.index] = name;
  }
  return { reading, question: question ?? checkReading(reading, titles) };
}

/** What is left to choose. Only destinations may be in several columns. */
export function checkReading(reading: Reading, titles: string[]): string | undefined {
  if (reading.length !== titles.length) {
    throw fieldError("/columns", `Must have an item for each of the list's ${titles.length} columns`);
  }
  if (!reading.includes("match")) return "Choose the column that holds the destinations.";
  const twice = reading.find((name, index) => name && name !== "match" && reading.indexOf(name) < index);
  const both = titles.filter((_, index) => reading[index] === twice).join("” and “");
  return twice ? `“${both}” are read as the same thing. Choose one of them.` : undefined;
}
