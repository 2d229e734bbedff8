import { decode } from "@/lib/core/provenance/decode";

const NUMBER = /^[\d.,\s+-]{1,15}(?:e[+-]?\d{1,3})?$/i;
/** As in `Lee <lee@example.com>`. */
const NAMED_ADDRESS = /<([^<>]{1,320})>$/;

/** The form that all spellings of a value share. It folds far more than the tracer does: two taken for one only tighten. */
export function folded(value: string): string {
  const text = decode(value).text.normalize("NFKC").trim();
  const number = NUMBER.test(text) ? Number(text.replaceAll(",", "")) : Number.NaN;
  return (Number.isFinite(number) ? String(number) : (NAMED_ADDRESS.exec(text)?.[1] ?? text))
    .toLowerCase()
    .replace(/^https?:\/\//, "")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .replace(/(?<!\d)0+(?=\d)/g, "");
}
