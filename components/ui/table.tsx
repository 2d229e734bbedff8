import { clsx } from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button, type ButtonProps } from "./button";
import { Card } from "./card";
import { Steady } from "./steady";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** `wide` columns are left out on a phone; an `actions` column has no visible title, and there sits below its row. */
  kind?: "wide" | "actions";
}

const COLUMN_CLASSES = { wide: "max-sm:hidden", actions: "text-right sm:w-px" };

// On a phone, actions have a line of their own, with room for the labels that `RowAction` shows there.
const PHONE = {
  row: "max-sm:flex max-sm:flex-wrap max-sm:items-center",
  cell: "max-sm:h-auto max-sm:min-w-0 max-sm:flex-1",
  actions: "max-sm:h-auto max-sm:basis-full max-sm:pt-0 max-sm:text-left max-sm:empty:hidden",
};

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row, index: number) => string;
}

export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>): ReactNode {
  const stacks = columns.some(({ kind }) => kind === "actions");
  return (
    <Card>
      <table aria-label={label} className="w-full text-left">
        <thead className={clsx("text-xs text-muted", stacks && "max-sm:sr-only")}>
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
          <Steady value={rows}>
            {(shown) =>
              shown.map((row, index) => (
                <tr
                  key={rowKey(row, index)}
                  className={clsx("border-t", stacks && [PHONE.row, "max-sm:first:border-t-0"])}
                >
                  {columns.map(({ title, kind, cell }) => (
                    <td
                      key={title}
                      className={clsx(
                        "h-12 px-4 py-2 wrap-anywhere",
                        kind && COLUMN_CLASSES[kind],
                        stacks && (kind === "actions" ? PHONE.actions : PHONE.cell),
                      )}
                    >
                      {cell(row)}
                    </td>
                  ))}
                </tr>
              ))
            }
          </Steady>
        </tbody>
      </table>
    </Card>
  );
}

/** Lines up the buttons of an `actions` column with the table's edge. */
export function RowActions({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="flex items-center max-sm:-mx-2.5 max-sm:flex-wrap sm:-mr-2 sm:justify-end">
      {children}
    </div>
  );
}

/** An icon with a tooltip. A phone has no tooltips, so there the label is written out. */
export function RowAction({
  icon: Icon,
  label,
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <Button
      variant="ghost"
      size="small"
      className="sm:w-8 sm:px-0"
      title={label}
      aria-label={label}
      {...rest}
    >
      {!rest.busy && <Icon />}
      <span className="sm:hidden">{label}</span>
    </Button>
  );
}
