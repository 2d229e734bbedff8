import { type ArgumentLeaf, argumentLeaves } from "@/components/calls/argument-leaves";
import { keysOf } from "@/lib/core/json/pointer";
import type { JsonObject } from "@/lib/core/schema/common";

export type Look = "line" | "subject" | "prose" | "amount" | "command" | "diff" | "plain";

export interface ArgumentField extends ArgumentLeaf {
  look: Look;
  /** True for an argument that the form has no place for. */
  extra: boolean;
}

interface Slot {
  key: RegExp;
  look: Look;
  required?: true;
}

const FORMS: Slot[][] = [
  [
    { key: /^(from|sender)$/i, look: "line" },
    { key: /^(to|recipients?)$/i, look: "line", required: true },
    { key: /^(cc|bcc|reply_?to)$/i, look: "line" },
    { key: /^subject$/i, look: "subject" },
    { key: /^(body|text|html|content|message)$/i, look: "prose", required: true },
    { key: /^attachments?$/i, look: "plain" },
  ],
  [
    { key: /^amount$/i, look: "amount", required: true },
    { key: /^currency$/i, look: "line" },
    { key: /^(to|recipient|payee|iban|account|destination)$/i, look: "line", required: true },
    { key: /^(from|date|subject|reference|memo|description)$/i, look: "line" },
  ],
  [
    { key: /^(command|cmd|script)$/i, look: "command", required: true },
    { key: /^(args|argv|cwd|workdir|directory)$/i, look: "line" },
  ],
];

const DIFF_HUNK = /^(@@ -\d|\*\*\* Begin Patch)/m;

/** Every leaf once, in the order and look that the shape of the arguments suggests. */
export function argumentFields(args: JsonObject): ArgumentField[] {
  const keys = Object.keys(args);
  const slots =
    FORMS.find((form) => form.every(({ key, required }) => !required || keys.some((own) => key.test(own)))) ??
    [];
  return argumentLeaves(args)
    .map((leaf) => {
      const [topKey = ""] = keysOf(leaf.pointer);
      const place = slots.findIndex(({ key }) => key.test(topKey));
      const isDiff = typeof leaf.value === "string" && DIFF_HUNK.test(leaf.value);
      const look = slots[place]?.look ?? (isDiff ? "diff" : "plain");
      return { ...leaf, look, extra: slots.length > 0 && place < 0, place: place < 0 ? slots.length : place };
    })
    .sort((first, second) => first.place - second.place);
}
