import { Plus } from "lucide-react";
import { type ReactNode, useId, useMemo, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { OutsideText } from "@/components/ui/outside-text";
import {
  describeClauses,
  describeCondition,
  pathOf,
  type Reference,
  SOURCES,
} from "@/lib/core/policy/conditions";
import { type Policy, RULE_VARIABLES } from "@/lib/core/schema/policy";
import { ConditionField } from "../form/condition-field";
import { useFieldRemarks } from "../form/entry-form";
import { hintWith } from "../form/fields";
import { ClauseRow } from "./clause-row";
import { type Field, useKnownFields } from "./known-fields";
import { BLANK_ROW, celToRows, isBlank, type Row, rowsToCel, rowsToClauses } from "./rows";
import { showPath } from "./typed-text";

/** A condition as a sentence, or as CEL where it has none. */
export function ConditionText({ when }: { when: string }): ReactNode {
  const sentence = useMemo(() => describeCondition(when), [when]);
  if (sentence) return <OutsideText>{`When ${sentence}`}</OutsideText>;
  return (
    <code className="text-[0.8125rem]">
      <OutsideText>{when}</OutsideText>
    </code>
  );
}

function PathLists({ fields, id }: { fields: Field[]; id: string }): ReactNode {
  return useMemo(
    () =>
      SOURCES.map((source) => (
        <datalist key={source} id={id + source}>
          {fields
            .flatMap(({ source: own, keys }) => (own === source && showPath({ source, keys })) || [])
            .map((path) => (
              <option key={path} value={path} />
            ))}
        </datalist>
      )),
    [fields, id],
  );
}

interface WhenFieldProps {
  policy: Policy;
  /** The tools that the condition is for. */
  tools: string[] | undefined;
  /** What becomes of a call on which the condition fails. */
  hint: string;
  examples: Record<string, string>;
  /** The arguments that should be offered a lower bound. */
  openBelow?: Reference[];
  value: string | undefined;
  onChange: (when: string | undefined) => void;
}

type BuilderProps = Omit<WhenFieldProps, "onChange"> & { rows: Row[]; onChange: (rows: Row[]) => void };

function Builder({ policy, tools, hint, openBelow = [], rows, onChange }: BuilderProps): ReactNode {
  const id = useId();
  const fields = useKnownFields(policy, tools);
  const check = useFieldRemarks("when");
  const clauses = rowsToClauses(rows);

  function addLowerBound(subject: Reference): void {
    const bound: Row = { ...BLANK_ROW, path: showPath(subject) ?? "", operator: "above", text: "0" };
    const first = rows.findIndex(({ about, path }) => about === bound.about && path === bound.path);
    onChange(rows.toSpliced(Math.max(0, first), 0, bound));
  }

  return (
    <>
      <ol aria-label="Conditions" className="-my-1 max-md:divide-y">
        {rows.map((row, index) => (
          <ClauseRow
            // biome-ignore lint/suspicious/noArrayIndexKey: a row has nothing else that stays while it is typed
            key={index}
            row={row}
            place={index + 1}
            fields={fields}
            listOf={(source) => id + source}
            required={index === 0 && rows.every(isBlank)}
            onChange={(next) => onChange(rows.with(index, next))}
            onRemove={() => onChange(rows.length > 1 ? rows.toSpliced(index, 1) : [BLANK_ROW])}
          />
        ))}
      </ol>
      <PathLists fields={fields} id={id} />
      <div className="flex flex-wrap gap-2">
        <Button size="small" onClick={() => onChange([...rows, BLANK_ROW])}>
          <Plus />
          Add condition
        </Button>
        {openBelow.map((subject) => (
          <Button key={pathOf(subject)} size="small" onClick={() => addLowerBound(subject)}>
            <Plus />
            Add “{pathOf(subject)} is above 0”
          </Button>
        ))}
      </div>
      {clauses?.[0] && (
        <p role="status" className="rounded-md bg-sunken px-3 py-2 wrap-anywhere">
          <OutsideText>{`When ${describeClauses(clauses)}.`}</OutsideText>
        </p>
      )}
      <p className="text-xs text-muted">{hintWith(check, hint)}</p>
    </>
  );
}

/** The condition of a rule or a waiver, as rows or as CEL. Switching leaves its text alone: only an edit rewrites it. */
export function WhenField(props: WhenFieldProps): ReactNode {
  const { value = "", onChange } = props;
  const [rows, setRows] = useState(() => celToRows(value));
  const group = useRef<HTMLDivElement>(null);
  const labelId = useId();
  const asRows = useMemo(() => rows ?? celToRows(value), [rows, value]);

  function toggle(): void {
    if (!rows) setRows(asRows);
    else if (rowsToClauses(rows)) setRows(undefined);
    // CEL cannot hold an unfinished row, so it would be lost.
    else group.current?.querySelector<HTMLInputElement>("input:invalid")?.reportValidity();
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset's legend cannot share its line with a button
    <div ref={group} role="group" aria-labelledby={labelId} className="relative flex flex-col gap-2">
      <p id={labelId} className={rows ? "font-medium" : "sr-only"}>
        {rows ? "When all of these hold" : "Condition"}
      </p>
      <button
        type="button"
        disabled={!asRows}
        className="absolute top-0 right-0 text-xs/5 font-medium text-accent disabled:font-normal disabled:text-muted"
        onClick={toggle}
      >
        {rows ? "Edit as CEL" : asRows ? "Use the builder" : "The builder cannot show this"}
      </button>
      {rows ? (
        <Builder
          {...props}
          rows={rows}
          onChange={(next) => {
            setRows(next);
            onChange(rowsToCel(next) || undefined);
          }}
        />
      ) : (
        <ConditionField
          required
          label="When"
          at="when"
          hint={`A CEL expression. ${props.hint}`}
          variables={RULE_VARIABLES}
          examples={props.examples}
          value={value}
          onChange={onChange}
        />
      )}
    </div>
  );
}
