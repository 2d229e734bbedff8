import { clsx } from "clsx";
import { Pencil } from "lucide-react";
import { type ChangeEvent, type ReactNode, useMemo, useState } from "react";
import { Button } from "@/components/ui/button";
import { Input, Textarea } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { splitInvisible } from "@/components/ui/split-invisible";
import { isNumeric, isString, scalarText } from "@/lib/core/json/exact-json";
import { shortValue } from "@/lib/core/policy/headline";
import type { Review } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import { type ArgumentField, argumentFields } from "./argument-form";
import { ChoiceDialog, type ChoiceProps } from "./choice-dialog";
import { asMeant, editedJson, TYPED_NUMBER, textToEdit } from "./edit-text";

const MOST_FIELDS = 12;

/** Fields suit a few values without invisible characters; JSON suits the rest. */
function suitFields(fields: ArgumentField[]): boolean {
  const isVisible = ({ label, value }: ArgumentField): boolean =>
    splitInvisible(`${label}${scalarText(value)}`).every(({ kind }) => kind === "plain");
  return fields.length > 0 && fields.length <= MOST_FIELDS && fields.every(isVisible);
}

interface LeafProps {
  field: ArgumentField;
  typed: string | undefined;
  onType: (text: string) => void;
}

function LeafField({ field, typed, onType }: LeafProps): ReactNode {
  const { label, value, pointer } = field;
  const isNumber = isNumeric(value);
  const was = textToEdit(field);
  const control = {
    value: typed ?? was,
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => onType(target.value),
  };
  return (
    <Field
      label={label}
      name={`/args${pointer}`}
      hint={control.value !== was && `Was: ${shortValue(was).text}`}
    >
      {isString(value) ? (
        <Textarea
          rows={1}
          spellCheck={field.look === "prose"}
          className={clsx("field-sizing-content", !["prose", "subject"].includes(field.look) && "font-mono")}
          {...control}
        />
      ) : (
        <Input
          required
          pattern={isNumber ? TYPED_NUMBER : "\\s*(true|false|null|\\[\\]|\\{\\})\\s*"}
          title={
            isNumber ? "A number such as 1200 or 1,200.50" : "true, false or null; for more, edit as JSON"
          }
          {...control}
        />
      )}
    </Field>
  );
}

/** What has been typed, over the arguments with this digest. */
interface Draft {
  digest: string;
  args: JsonObject;
  destinations: Set<string>;
  typed: Map<string, string>;
  /** Set once it is edited as JSON. */
  json?: string;
}

function freshDraft({ call, destinations }: Review): Draft {
  const paths = new Set(destinations.map(({ path }) => path));
  return { digest: call.args_digest, args: call.args, destinations: paths, typed: new Map() };
}

function jsonOf({ args, destinations, typed, json }: Draft): string {
  if (json !== undefined) return json;
  const meant = argumentFields(args).flatMap((field) => {
    const text = typed.get(field.pointer);
    return text === undefined
      ? []
      : [[field.pointer, asMeant(field, text, destinations.has(field.pointer))] as const];
  });
  return editedJson(args, new Map(meant));
}

function Editor({ draft, onChange }: { draft: Draft; onChange: (draft: Draft) => void }): ReactNode {
  const fields = useMemo(() => argumentFields(draft.args), [draft.args]);
  if (draft.json !== undefined || !suitFields(fields)) {
    return (
      <Field label="Arguments as JSON">
        <Textarea
          rows={12}
          spellCheck={false}
          autoFocus
          className="font-mono"
          value={jsonOf(draft)}
          onChange={({ target }) => onChange({ ...draft, json: target.value })}
        />
      </Field>
    );
  }
  return (
    <>
      {fields.map((field) => (
        <LeafField
          key={field.pointer}
          field={field}
          typed={draft.typed.get(field.pointer)}
          onType={(text) => onChange({ ...draft, typed: new Map(draft.typed).set(field.pointer, text) })}
        />
      ))}
      <Button
        variant="ghost"
        size="small"
        className="-my-2 -mr-2 self-end text-xs"
        onClick={() => onChange({ ...draft, json: jsonOf(draft) })}
      >
        Edit as JSON
      </Button>
    </>
  );
}

export function EditDialog(props: ChoiceProps): ReactNode {
  const { review, deciding } = props;
  // Someone else's edit rewrites the draft only once it has been read.
  const [draft, setDraft] = useState(() => freshDraft(review));
  if (
    draft.digest !== deciding.digest &&
    deciding.digest === review.call.args_digest &&
    draft.json === undefined
  )
    setDraft({ ...freshDraft(review), typed: draft.typed });
  return (
    <ChoiceDialog
      {...props}
      decision="approve"
      isAvailable={!review.barred}
      button={{ label: "Edit", icon: Pencil, key: "e" }}
      title="Edit and approve"
      description="Your version passes the policy again and runs instead of the agent's. Earlier approvals no longer count."
      choose={() => ({ argsText: jsonOf(draft) })}
      onDiscard={() => setDraft(freshDraft(review))}
    >
      {draft.digest !== deciding.digest && !deciding.busy && (
        <Notice tone="warning">
          You began this before another reviewer's edit, which it would undo.{" "}
          <button type="button" className="link" onClick={() => setDraft(freshDraft(review))}>
            Start again from their version
          </button>
        </Notice>
      )}
      <Editor draft={draft} onChange={setDraft} />
    </ChoiceDialog>
  );
}
