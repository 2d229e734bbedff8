import { type ReactNode, useRef, useState } from "react";
import { Field } from "@/components/ui/field";
import type { ResourceVariable, RuleVariable } from "@/lib/core/schema/policy";
import { CodeArea } from "./code-area";
import { useFieldRemarks } from "./entry-form";
import { type FieldProps, hintWith } from "./fields";

type Variable = RuleVariable | ResourceVariable;

const MEANINGS: Record<Variable, string> = {
  tool: "The tool's name",
  effect: "read, write or send",
  args: "The call's arguments",
  agent: "The agent's name",
  principal: "Whom the agent acts for: id, roles, attributes, tenant, email",
  destinations: "A list of {path, kind, value, listed}",
  origins: "By JSON Pointer: trusted, untrusted, mixed or model",
  tainted: "Whether the session holds untrusted text",
  clarified: "Whether the user has clarified the request",
  trigger: "What started the session",
  classification: "The highest among the session's parts",
  now: "A timestamp",
  facts: "What your application stated with the call, from its own records",
  clean: "Whether nothing that an outsider could write has reached the session",
  grounded: "Whether the user's own words account for the call",
  resource: "The record, as the executor describes it",
};

interface ConditionFieldProps extends FieldProps<string> {
  variables: readonly Variable[];
  /** Expressions by what they mean. */
  examples: Record<string, string>;
  required?: boolean;
}

/** A CEL expression, with its error marked where it is. */
export function ConditionField(props: ConditionFieldProps): ReactNode {
  const [text, setText] = useState(props.value ?? "");
  const area = useRef<HTMLTextAreaElement>(null);
  const check = useFieldRemarks(props.at);
  const [problem] = check.problems;
  // The server counts from the first character that is not a space.
  const indent = text.length - text.trimStart().length;

  function change(next: string): void {
    setText(next);
    props.onChange(next.trim() || undefined);
  }

  function insert(snippet: string): void {
    if (!area.current) return;
    area.current.setRangeText(snippet, area.current.selectionStart, area.current.selectionEnd, "end");
    area.current.focus();
    change(area.current.value);
  }

  return (
    <div className="flex flex-col gap-2">
      <Field label={props.label} hint={hintWith(check, props.hint)}>
        <CodeArea
          ref={area}
          required={props.required}
          aria-invalid={Boolean(problem)}
          placeholder={Object.values(props.examples)[0]}
          value={text}
          errorAt={problem?.offset === undefined ? undefined : problem.offset + indent}
          onChange={(event) => change(event.target.value)}
        />
      </Field>
      <div className="flex flex-wrap gap-1">
        {props.variables.map((name) => (
          <button
            key={name}
            type="button"
            title={MEANINGS[name]}
            className="h-6 rounded bg-sunken px-1.5 font-mono text-xs text-muted hover:text-ink"
            onClick={() => insert(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <details className="text-xs">
        <summary className="w-fit py-1 font-medium text-accent">Examples</summary>
        {Object.entries(props.examples).map(([meaning, expression]) => (
          <button
            key={meaning}
            type="button"
            className="block w-full rounded-md px-2 py-1.5 text-left hover:bg-sunken"
            onClick={() => insert(text.trim() ? ` && ${expression}` : expression)}
          >
            <span className="block text-muted">{meaning}</span>
            <code className="wrap-anywhere">{expression}</code>
          </button>
        ))}
      </details>
    </div>
  );
}
