import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Card } from "./card";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** `wide` columns are left out on a phone; an `actions` column has no visible title. */
  kind?: "wide" | "actions";
}

const COLUMN_CLASSES = { wide: "max-sm:hidden", actions: "w-px text-right" };

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row, index: number) => string;
}

export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>): ReactNode {
  return (
    <Card>
      <table aria-label={label} className="w-full text-left">
        <thead className="text-xs text-muted">
          <tr>
            {columns.map(({ title, kind }) => (
              <th
                key={title}
                scope="col"
                className={clsx("h-9 px-4 font-medium whitespace-nowrap", kind && COLUMN_CLASSES[kind])}
              >
                <span className={clsx(kind === "actions" && "sr-only")}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={rowKey(row, index)} className="border-t">
              {columns.map(({ title, kind, cell }) => (
                <td
                  key={title}
                  className={clsx("h-12 px-4 py-2 wrap-anywhere", kind && COLUMN_CLASSES[kind])}
                >
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
