import { type ReactNode, useMemo } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { ArgumentTable as Table } from "./argument-form";
import { ArgumentCell, type Findings } from "./argument-row";
import { useGuide } from "./guide";
import { OriginLegend } from "./origin-badges";
import { Paged } from "./pager";
import { ObjectTable } from "./records/object-table";

const ROWS_A_PAGE = 20;
/** In characters. */
const ICON_WIDTH = 4;
const LISTING_WIDTH = 16;

export function ArgumentTable({ table, findings }: { table: Table; findings: Findings }): ReactNode {
  const { argument } = useGuide();
  const { label, columns } = table;
  const rows = useMemo(
    () =>
      table.rows.length > ROWS_A_PAGE
        ? findings.destinationsFirst(table.rows, ({ cells }) => [...cells.values()])
        : table.rows,
    [table, findings],
  );
  const at = argument
    ? rows.findIndex(({ cells }) => [...cells.values()].some(({ pointer }) => pointer === argument.path))
    : -1;
  return (
    <div className="px-4 py-2">
      <dt className="mb-1.5">
        <code className="text-xs text-muted wrap-anywhere">
          <OutsideText>{label}</OutsideText>
        </code>
      </dt>
      <dd>
        <Paged
          items={rows}
          size={ROWS_A_PAGE}
          unit="rows"
          target={at < 0 ? undefined : { at, request: argument }}
        >
          {(shown) => (
            <>
              <ObjectTable
                columns={columns}
                rows={shown.map(({ index, cells }) => ({
                  key: index,
                  cells: new Map(
                    Array.from(cells, ([column, field]) => {
                      const found = findings.about(field);
                      const beside = ICON_WIDTH + (found.listed === undefined ? 0 : LISTING_WIDTH);
                      const content = <ArgumentCell key={column} field={field} {...found} />;
                      return [column, { content, width: field.text.length + beside }];
                    }),
                  ),
                }))}
              />
              <OriginLegend
                values={shown.flatMap(({ cells }) =>
                  [...cells.values()].flatMap((field) => {
                    const { row } = findings.about(field);
                    return row ? { ...row, text: field.text } : [];
                  }),
                )}
              />
            </>
          )}
        </Paged>
      </dd>
    </div>
  );
}
