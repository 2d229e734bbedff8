import { splitInvisible } from "@/components/ui/split-invisible";
import { isString, stringifyExact } from "@/lib/core/json/exact-json";
import { childPath, membersOf } from "@/lib/core/json/pointer";
import { formatAmount, isMoneyName } from "@/lib/core/schema/amount";
import type { Json } from "@/lib/core/schema/common";
import type { ArgumentField } from "./argument-form";

/** Commas are taken only before a decimal point, since "1,200" alone is 1.2 to some. */
export const TYPED_NUMBER = String.raw`\s*-?((0|[1-9]\d*)(\.\d+)?([eE][+\-]?\d+)?|[1-9]\d{0,2}(,\d{3})+\.\d+)\s*`;

/** What a field holds before anything is typed. */
export function textToEdit({ value, label }: ArgumentField): string {
  if (typeof value === "number" && isMoneyName(label)) return formatAmount(value).replaceAll(",", "");
  return isString(value) ? value : stringifyExact(value);
}

/** What was typed into a field, without the separators and stray white space that cannot have been meant. */
export function asMeant({ value, look }: ArgumentField, typed: string, isDestination: boolean): string {
  if (!isString(value))
    return (new RegExp(`^${TYPED_NUMBER}$`).test(typed) ? typed.replaceAll(",", "") : typed).trim();
  const isOneLine = look === "line" || look === "subject" || look === "amount";
  return isDestination || (isOneLine && value === value.trim()) ? typed.trim() : typed;
}

/** Indented JSON of `value`, in which the leaves at the pointers of `typed` are what a person typed. */
export function editedJson(value: Json, typed: Map<string, string>, pointer = "", indent = "\n"): string {
  const text = typed.get(pointer);
  // Anything but a string is passed on as typed, so that the server judges its digits.
  if (text !== undefined && !isString(value)) return text;
  const members = membersOf(value);
  if (members.length === 0) return visibleJson(text ?? value);
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const lines = members.map(([key, member]) => {
    const name = isList ? "" : `${visibleJson(key)}: `;
    return inner + name + editedJson(member, typed, childPath(pointer, key), inner);
  });
  return isList ? `[${lines.join(",")}${indent}]` : `{${lines.join(",")}${indent}}`;
}

/** A text box cannot mark invisible characters, so they are written as escapes. */
function visibleJson(value: Json): string {
  const json = stringifyExact(value);
  const pieces = splitInvisible(json);
  return pieces
    .map(({ kind, text, start }, index) =>
      kind === "plain"
        ? text
        : json
            .slice(start, pieces[index + 1]?.start)
            .replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
    )
    .join("");
}
