import { clsx } from "clsx";
import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Input, Textarea } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { splitInvisible } from "@/components/ui/split-invisible";
import type { JsonObject } from "@/lib/core/schema/common";
import { type ArgumentField, argumentFields } from "./argument-form";
import { ChoiceDialog } from "./choice-dialog";
import { editedJson } from "./edit-text";
import type { Deciding } from "./use-decision";

const MOST_FIELDS = 12;
const NUMBER = "\\s*-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+\\-]?\\d+)?\\s*";

/** Fields suit a few values without invisible characters; JSON suits the rest. */
function suitFields(fields: ArgumentField[]): boolean {
  const isVisible = ({ label, value }: ArgumentField): boolean =>
    splitInvisible(`${label}${value}`).every(({ kind }) => kind === "plain");
  return fields.length > 0 && fields.length <= MOST_FIELDS && fields.every(isVisible);
}

function LeafField({ field, onType }: { field: ArgumentField; onType: (text: string) => void }): ReactNode {
  const { label, value } = field;
  const isNumber = typeof value === "number";
  return (
    <Field label={label}>
      {typeof value === "string" ? (
        <Textarea
          rows={1}
          spellCheck={field.look === "prose"}
          className={clsx(
            "field-sizing-content max-h-56",
            !["prose", "subject"].includes(field.look) && "font-mono",
          )}
          defaultValue={value}
          onChange={(event) => onType(event.target.value)}
        />
      ) : (
        <Input
          required
          pattern={isNumber ? NUMBER : "true|false|null|\\[\\]|\\{\\}"}
          title={
            isNumber
              ? "A number such as 1200.50, without separators"
              : "true, false or null; for more, edit as JSON"
          }
          defaultValue={JSON.stringify(value)}
          onChange={(event) => onType(event.target.value)}
        />
      )}
    </Field>
  );
}

/** Either way, the form's `args` is the JSON text to send. */
function Editor(props: { args: JsonObject }): ReactNode {
  // Someone else's edit must not rewrite the draft.
  const [args] = useState(props.args);
  const [fields] = useState(() => argumentFields(args));
  const [asJson, setAsJson] = useState(() => !suitFields(fields));
  const [typed, setTyped] = useState(new Map<string, string>());
  const [json, setJson] = useState(() => editedJson(args, typed));
  if (asJson) {
    return (
      <Field label="Arguments as JSON">
        <Textarea
          name="args"
          rows={12}
          spellCheck={false}
          autoFocus
          className="font-mono"
          defaultValue={json}
        />
      </Field>
    );
  }
  function type(pointer: string, text: string): void {
    const next = new Map(typed).set(pointer, text);
    setTyped(next);
    setJson(editedJson(args, next));
  }
  return (
    <>
      {fields.map((field) => (
        <LeafField key={field.pointer} field={field} onType={(text) => type(field.pointer, text)} />
      ))}
      <input type="hidden" name="args" value={json} />
      <Button
        variant="ghost"
        size="small"
        className="-my-2 -mr-2 self-end text-xs"
        onClick={() => setAsJson(true)}
      >
        Edit as JSON
      </Button>
    </>
  );
}

export function EditDialog({ args, deciding }: { args: JsonObject; deciding: Deciding }): ReactNode {
  return (
    <ChoiceDialog<{ args: string }>
      deciding={deciding}
      decision="approve"
      button={{ label: "Edit", icon: Pencil, key: "e" }}
      title="Edit and approve"
      description="Your version passes the policy again and runs instead of the agent's. Earlier approvals no longer count."
      choose={(values) => ({ argsText: values.args })}
    >
      <Editor args={args} />
    </ChoiceDialog>
  );
}
