import Papa from "papaparse";
import { ColumnName } from "@/lib/core/schema/egress";
import type { EgressEntry } from "@/lib/core/schema/policy";

export const COLUMNS = ColumnName.options;

/** What a spreadsheet would run as a formula or round as a number, and the mark that prevents it. */
const NEEDS_MARK = /^(?:['=+\-@\t\r＝＋－＠]|\d[\d.,e+\s-]*$)/i;

/** A spreadsheet that splits at semicolons ignores the quotes of a comma file, and starts a cell at each of these. */
const INNER_START = /([;\t\n\r])(?=[\s"]*['=+\-@])/g;
const INNER_MARK = /([;\t\n\r])'(?=[\s"]*['=+\-@])/g;

/** Excel reads a file without it in the local code page. */
export const BYTE_ORDER_MARK = "\uFEFF";

/** Lines of CSV in which a spreadsheet takes no text for a formula. */
export function writeRows(rows: (string | number | null | undefined)[][]): string {
  const marked = rows.map((row) =>
    row.map((cell) => (typeof cell === "string" ? cell.replace(INNER_START, "$1'") : cell)),
  );
  return `${Papa.unparse(marked, { escapeFormulae: NEEDS_MARK })}\r\n`;
}

export function writeList(entries: EgressEntry[]): string {
  return (
    BYTE_ORDER_MARK +
    writeRows([[...COLUMNS], ...entries.map((entry) => COLUMNS.map((column) => entry[column]))])
  );
}

/** A cell's text, without the marks that `writeList` gave it. */
export function readCell(cell: string): string {
  const text = cell.trim().replace(INNER_MARK, "$1");
  return text.startsWith("'") && NEEDS_MARK.test(text.slice(1)) ? text.slice(1) : text;
}
