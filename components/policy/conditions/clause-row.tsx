import { clsx } from "clsx";
import { X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/controls";
import { isSame } from "@/lib/core/json/is-same";
import { describeFlag, OPERATORS, type Operator, type Source } from "@/lib/core/policy/conditions";
import { Options } from "../form/fields";
import { Remarks } from "../remarks";
import type { Field } from "./known-fields";
import { FLAGS, isBlank, isFlag, type Row, readRow } from "./rows";
import { attempt, hasCurrency, readPath, Unreadable } from "./typed-text";

const SOURCE_LABELS: Record<Source, string> = { args: "Argument", facts: "Fact", principal: "Principal" };
const FLAG_LABELS = Object.fromEntries(
  Object.entries(FLAGS).map(([name, flag]) => [
    name,
    describeFlag(flag).replace(/^./, (letter) => letter.toUpperCase()),
  ]),
);
const OPERATOR_LABELS: Record<string, string> = {
  ...Object.fromEntries(Object.entries(OPERATORS).map(([name, { words }]) => [name, words])),
  at_most_items: "has at most … items",
};
const PLACEHOLDERS = {
  args: "amount",
  facts: "order.total",
  principal: "id",
  any: "text or number",
  number: "100",
  text: "text",
  list: "usd, eur",
};

function placeholderFor(operator: Operator, field: "path" | "text", source: Row["against"]): string {
  if (operator === "only_fields") return field === "path" ? "all together" : "amount, order_id";
  return PLACEHOLDERS[source === "value" ? OPERATORS[operator].takes : source];
}

function typeAt(fields: Field[], { about, path }: Row): Field["type"] {
  const place = isFlag(about) ? undefined : attempt(() => readPath(about, path));
  if (!place || place instanceof Unreadable) return undefined;
  return fields.find(({ source, keys }) => source === place.source && isSame(keys, place.keys))?.type;
}

function adviceOn({ operator, against, text, type }: Row): string | undefined {
  if (OPERATORS[operator].takes !== "number" || operator === "at_most_items") return undefined;
  if (type === "text") return "This field holds text, and comparing text with a number is an error";
  if (against !== "value" || !hasCurrency(text)) return undefined;
  return "Only the number is compared. Check the currency, and whether the field counts cents";
}

interface ClauseRowProps {
  row: Row;
  /** Counted from 1. */
  place: number;
  fields: Field[];
  /** The id of the list of paths for a source. */
  listOf: (source: Source) => string;
  /** Whether it has to be filled in, as when all rows are blank. */
  required: boolean;
  onChange: (row: Row) => void;
  onRemove: () => void;
}

export function ClauseRow({
  row,
  place,
  fields,
  listOf,
  required,
  onChange,
  onRemove,
}: ClauseRowProps): ReactNode {
  const { about, operator, against } = row;
  const remarksId = useId();
  const [typingIn, setTypingIn] = useState<string>();
  const { clause, fault } = isBlank(row) && !required ? {} : readRow(row);
  // What is merely unfinished is pointed out only on applying.
  const shownFault = fault && row[fault.field] !== "" && typingIn !== fault.field ? fault : undefined;
  const advice = clause && !isFlag(about) ? adviceOn(row) : undefined;

  function change(changes: Partial<Row>): void {
    const next = { ...row, ...changes };
    onChange({ ...next, type: typeAt(fields, next) });
  }

  const input = (field: "path" | "text", label: string, source: Row["against"]): ReactNode => (
    <Input
      aria-label={label}
      aria-invalid={shownFault?.field === field}
      aria-describedby={remarksId}
      autoCapitalize="none"
      autoComplete="off"
      spellCheck={false}
      className="relative -ml-px rounded-l-none px-2! aria-invalid:border-danger [&::-webkit-calendar-picker-indicator]:hidden!"
      list={source === "value" ? undefined : listOf(source)}
      placeholder={placeholderFor(operator, field, source)}
      ref={(element) => element?.setCustomValidity(fault?.field === field ? fault.message : "")}
      value={row[field]}
      onChange={(event) => {
        setTypingIn(field);
        change({ [field]: event.target.value });
      }}
      onBlur={() => setTypingIn(undefined)}
    />
  );
  const joined =
    "shrink-0 w-30 sm:w-27.5 [&>select]:rounded-r-none [&>select]:bg-sunken [&>select]:pr-6 [&>select]:pl-2";

  return (
    <li
      aria-label={`Condition ${place}`}
      className="grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-1 gap-y-1.5 py-3 md:grid-cols-[minmax(0,1fr)_8.5rem_minmax(0,1fr)_auto] md:gap-x-1.5 md:gap-y-0 md:py-1"
    >
      <div className={clsx("flex", isFlag(about) && "md:col-span-3")}>
        <Select
          aria-label="About"
          className={isFlag(about) ? "flex-1 [&>select]:pl-2" : joined}
          value={about}
          onChange={(event) => change({ about: event.target.value as Row["about"] })}
        >
          <Options labels={{ ...SOURCE_LABELS, ...FLAG_LABELS }} />
        </Select>
        {!isFlag(about) && input("path", "Field", about)}
      </div>
      {!isFlag(about) && (
        <>
          <Select
            aria-label="Operator"
            className="max-md:col-start-1 [&>select]:truncate [&>select]:pr-6 [&>select]:pl-2"
            value={operator}
            onChange={(event) => change({ operator: event.target.value as Operator })}
          >
            <Options labels={OPERATOR_LABELS} />
          </Select>
          <div className="flex max-md:col-start-1">
            <Select
              aria-label="Compared with"
              className={joined}
              value={against}
              onChange={({ target: { value } }) =>
                change({
                  against: value as Row["against"],
                  text: row.text || (value === "principal" ? "id" : ""),
                })
              }
            >
              <Options labels={{ value: "Value", ...SOURCE_LABELS }} />
            </Select>
            {input("text", "Value", against)}
          </div>
        </>
      )}
      <Button
        variant="ghost"
        size="icon"
        aria-label={`Remove condition ${place}`}
        className="col-end-[-1] row-start-1"
        onClick={onRemove}
      >
        <X />
      </Button>
      <div id={remarksId} className="col-span-full empty:hidden">
        <Remarks
          check={{
            problems: shownFault ? [{ path: "", message: shownFault.message }] : [],
            warnings: advice ? [{ path: "", message: advice }] : [],
          }}
        />
      </div>
    </li>
  );
}
