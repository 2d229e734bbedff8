import type { ReactNode } from "react";
import { OutsideText } from "@/components/ui/outside-text";

export const MOST_COLUMNS = 12;
/** A longer value is prose, and needs the whole width. */
export const CELL_LENGTH = 100;

/** Roughly, in pixels, for choosing between the two layouts. */
const CHARACTER_WIDTH = 7.6;
const CELL_PADDING = 16;
const WIDEST_CELL = 32;
/** A column of no more characters, such as a price, gets its width first, so that longer text wraps and numbers do not. */
const SHORT_CELL = 12;
const DIGIT_WIDTH = 9;

export interface Cell {
  content: ReactNode;
  /** In characters. */
  width: number;
}

export interface TableRow {
  key: number;
  cells: Map<string, Cell>;
}

/** The columns for objects with these keys, if they are alike enough to share a table. */
export function columnsFor(keysOfRows: string[][]): string[] | undefined {
  const keys = keysOfRows.flat();
  const columns = [...new Set(keys)];
  const isFull = keys.length * 2 > columns.length * keysOfRows.length;
  return columns.length > 0 && columns.length <= MOST_COLUMNS && isFull ? columns : undefined;
}

/**
 * A list of objects. Where the columns do not fit, each row wraps and names its cells, so that none is scrolled out of
 * sight. A container query cannot read a variable, so the width that is needed is passed as the container's font size.
 */
export function ObjectTable({ columns, rows }: { columns: string[]; rows: TableRow[] }): ReactNode {
  const widthOf = (column: string): number =>
    Math.min(WIDEST_CELL, Math.max(column.length, ...rows.map(({ cells }) => cells.get(column)?.width ?? 0)));
  const needed = columns.reduce((sum, column) => sum + widthOf(column) * CHARACTER_WIDTH + CELL_PADDING, 0);
  const reserved = (width: number): number | undefined =>
    width <= SHORT_CELL ? width * DIGIT_WIDTH + CELL_PADDING : undefined;
  return (
    <div className="@container overflow-clip rounded-md border" style={{ fontSize: needed / 4 }}>
      <table className="w-full text-left text-sm @max-[4em]:block">
        {/* A source opens on its match, far down. The offset cancels the padding of the pane that scrolls. */}
        <thead className="sticky -top-3 bg-sunken @max-[4em]:hidden">
          <tr>
            {columns.map((column) => (
              <th
                key={column}
                scope="col"
                style={{ width: reserved(widthOf(column)) }}
                className="px-2 py-1 font-mono text-xs font-normal text-muted"
              >
                <bdi className="wrap-anywhere">
                  <OutsideText>{column}</OutsideText>
                </bdi>
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="divide-y @max-[4em]:block">
          {rows.map(({ key, cells }) => (
            <tr key={key} data-record className="flex-wrap @max-[4em]:flex @max-[4em]:py-1">
              {columns.map((column) => (
                <td key={column} className="max-w-full px-2 py-1 align-top wrap-anywhere @max-[4em]:py-0.5">
                  <bdi className="hidden font-mono text-xs text-muted @max-[4em]:block">
                    <OutsideText>{column}</OutsideText>
                  </bdi>
                  {cells.get(column)?.content ?? <i className="text-xs text-muted">absent</i>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
