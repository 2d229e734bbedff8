import { type ComponentProps, type ReactNode, useId } from "react";
import { childPath } from "@/lib/core/json/pointer";
import type { Field } from "../conditions/known-fields";
import { attempt, readPath, Unreadable } from "../conditions/typed-text";
import { TextField } from "./fields";

function pointerOf({ keys }: { keys: (string | number)[] }): string {
  return keys.reduce<string>((path, key) => childPath(path, key), "");
}

/** What cannot be read stays as typed, for the checker to remark on. */
function toPointer(text: string): string {
  const place = text.startsWith("/") ? undefined : attempt(() => readPath("args", text));
  return !place || place instanceof Unreadable ? text : pointerOf(place);
}

/** A JSON Pointer into the arguments, which may also be typed as in the builder: `order.id`. */
export function ArgumentField({
  fields,
  onChange,
  ...field
}: ComponentProps<typeof TextField> & { fields: Field[] }): ReactNode {
  const id = useId();
  const pointers = fields.filter(({ source }) => source === "args").map(pointerOf);
  return (
    <>
      <TextField {...field} list={id} onChange={(text) => onChange(text && toPointer(text))} />
      <datalist id={id}>
        {pointers.map((pointer) => (
          <option key={pointer} value={pointer} />
        ))}
      </datalist>
    </>
  );
}
