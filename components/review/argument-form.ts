import { type ArgumentLeaf, argumentLeaves } from "@/components/calls/argument-leaves";
import { newTextPointer } from "@/components/calls/replacement-keys";
import { isString, stringifyExact } from "@/lib/core/json/exact-json";
import { keysOf } from "@/lib/core/json/pointer";
import type { JsonObject } from "@/lib/core/schema/common";
import { CELL_LENGTH, columnsFor } from "./records/object-table";

export type Look = "line" | "subject" | "prose" | "amount" | "command" | "diff" | "plain";

export interface ArgumentField extends ArgumentLeaf {
  look: Look;
  /** A string as it is, and any other value, or an empty string, as JSON. */
  text: string;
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
      const text = isString(leaf.value) && leaf.value !== "" ? leaf.value : stringifyExact(leaf.value);
      return {
        ...leaf,
        look,
        text,
        extra: slots.length > 0 && place < 0,
        place: place < 0 ? slots.length : place,
      };
    })
    .sort((first, second) => first.place - second.place);
}

/** A list of objects. */
export interface ArgumentTable {
  label: string;
  columns: string[];
  rows: { index: number; cells: Map<string, ArgumentField> }[];
}

/** An old text, the new one, and the argument that says whether every occurrence is replaced. */
export interface Replacement {
  old: ArgumentField;
  next: ArgumentField;
  everywhere?: ArgumentField;
}

/** One leaf, or all the leaves of a table or a replacement. */
export interface ArgumentBlock {
  fields: [ArgumentField, ...ArgumentField[]];
  table?: ArgumentTable;
  replacement?: Replacement;
}

function tableOf(fields: ArgumentField[], list: string): ArgumentTable | undefined {
  const rows: ArgumentTable["rows"] = [];
  for (const field of fields) {
    const [, index, column] = /^\[(\d+)\]\.?(.*)$/s.exec(field.label.slice(list.length)) ?? [];
    const { text } = field;
    if (!column || /^\[\d/.test(column) || text.length > CELL_LENGTH || text.includes("\n")) return undefined;
    if (rows.at(-1)?.index !== Number(index)) rows.push({ index: Number(index), cells: new Map() });
    rows.at(-1)?.cells.set(column, field);
  }
  const columns = columnsFor(rows.map(({ cells }) => [...cells.keys()]));
  return columns && { label: list, columns, rows };
}

/** For each field that is part of a replacement, its block. */
function replacementBlocks(fields: ArgumentField[]): Map<ArgumentField, ArgumentBlock> {
  const byPointer = new Map(fields.map((field) => [field.pointer, field]));
  const blocks = new Map<ArgumentField, ArgumentBlock>();
  for (const old of fields) {
    const next = byPointer.get(newTextPointer(old.pointer) ?? "");
    if (typeof old.value !== "string" || typeof next?.value !== "string") continue;
    const everywhere = ["replace_all", "replaceAll"]
      .map((key) => byPointer.get(old.pointer.replace(/[^/]*$/, key)))
      .find((field) => typeof field?.value === "boolean" && !blocks.has(field));
    const block: ArgumentBlock = {
      fields: everywhere ? [old, next, everywhere] : [old, next],
      replacement: { old, next, everywhere },
    };
    for (const field of block.fields) blocks.set(field, block);
  }
  return blocks;
}

/** The fields in their order, with those of a replacement, or of a list of like objects, gathered. */
export function argumentBlocks(args: JsonObject): ArgumentBlock[] {
  const all = argumentFields(args);
  const replacements = replacementBlocks(all);
  const runs: ArgumentBlock["fields"][] = [];
  for (const field of all) {
    const run = runs.at(-1);
    if (field.list && field.list === run?.[0].list) run.push(field);
    else runs.push([field]);
  }
  return runs.flatMap((fields): ArgumentBlock[] => {
    const { list } = fields[0];
    const table = list && !fields.some((field) => replacements.has(field)) && tableOf(fields, list);
    if (table) return [{ fields, table }];
    return fields.flatMap((field) => {
      const block = replacements.get(field) ?? { fields: [field] };
      return block.fields[0] === field ? block : [];
    });
  });
}
