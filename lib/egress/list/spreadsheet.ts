import Papa from "papaparse";
import type { EgressEntry } from "@/lib/schema/policy";

export const COLUMNS = ["kind", "match", "agent", "tool", "expires_at", "note"] as const;
export type ColumnName = (typeof COLUMNS)[number];

/** What a spreadsheet would run as a formula or round as a number, and the mark that prevents it. */
const NEEDS_MARK = /^(?:['=+\-@\t\r＝＋－＠]|\d[\d.,e+\s-]*$)/i;

/** A spreadsheet that splits at semicolons ignores the quotes of a comma file, and starts a cell at each of these. */
const INNER_START = /([;\t\n\r])(?=[\s"]*['=+\-@])/g;
const INNER_MARK = /([;\t\n\r])'(?=[\s"]*['=+\-@])/g;

export function writeList(entries: EgressEntry[]): string {
  const rows = entries.map((entry) => COLUMNS.map((column) => entry[column]?.replace(INNER_START, "$1'")));
  // Excel reads a file without a byte order mark in the local code page.
  return `\uFEFF${Papa.unparse([[...COLUMNS], ...rows], { escapeFormulae: NEEDS_MARK })}\r\n`;
}

/** A cell's text, without the marks that `writeList` gave it. */
export function readCell(cell: string): string {
  const text = cell.trim().replace(INNER_MARK, "$1");
  return text.startsWith("'") && NEEDS_MARK.test(text.slice(1)) ? text.slice(1) : text;
}
