import { type ReactNode, useState } from "react";
import { Field } from "@/components/ui/field";
import { toYaml } from "@/lib/core/json/to-yaml";
import { isJsonObject, type JsonObject } from "@/lib/core/schema/common";
import { CodeArea } from "../form/code-area";
import { useFieldRemarks } from "../form/entry-form";
import { type FieldProps, hintWith } from "../form/fields";
import { readYaml } from "../yaml-text";

export function SchemaField({ label, at, hint, value, onChange }: FieldProps<JsonObject>): ReactNode {
  const [text, setText] = useState(value ? toYaml(value) : "");
  const [unreadable, setUnreadable] = useState("");
  const remarks = useFieldRemarks(at);
  const check = unreadable ? { problems: [{ path: "", message: unreadable }], warnings: [] } : remarks;

  function change(next: string): void {
    const { document, error } = next.trim() ? readYaml(next) : {};
    const usable = !error && (document === undefined || isJsonObject(document));
    setText(next);
    setUnreadable(usable ? "" : (error ?? "A schema is an object, as in { type: object }."));
    if (usable) onChange(document);
  }

  return (
    <Field label={label} hint={hintWith(check, hint)}>
      <CodeArea
        ref={(area) => area?.setCustomValidity(unreadable)}
        aria-invalid={check.problems.length > 0}
        className="max-h-72 overflow-y-auto"
        placeholder="{ type: object, required: [to] }"
        value={text}
        onChange={(event) => change(event.target.value)}
      />
    </Field>
  );
}
