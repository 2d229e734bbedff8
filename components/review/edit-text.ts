import { splitInvisible } from "@/components/ui/split-invisible";
import { childPath, membersOf } from "@/lib/core/json/pointer";
import type { Json } from "@/lib/core/schema/common";

/** Indented JSON of `value`, in which the leaves at the pointers of `typed` are what a person typed. */
export function editedJson(value: Json, typed: Map<string, string>, pointer = "", indent = "\n"): string {
  const text = typed.get(pointer);
  // Anything but a string is passed on as typed, so that the server judges its digits.
  if (text !== undefined && typeof value !== "string") return text;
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
  const json = JSON.stringify(value);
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
