import { AppError } from "@/lib/core/errors";
import { LIMITS } from "@/lib/core/limits";
import { fitsDouble } from "./exact-number";

const SCALAR = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const MARKED = /\\udfff\\udfff/iy;

/** An open array (no `keys`) or object, and the member that is being read. */
interface Container {
  keys: Set<string> | undefined;
  at: string | number;
  /** Whether it lies under one of the scan's `zones`. */
  isInZone: boolean;
}

/** Something that might not come through `JSON.parse` as it was written. `marked` is text that starts with our own mark. */
export interface Oddity {
  kind: "number" | "repeated_key" | "proto_key" | "marked";
  start: number;
  end: number;
  isInZone: boolean;
  /** Good only until the scan goes on. */
  open: readonly Container[];
}

interface ScanOptions {
  /** Keys under which the caller treats oddities differently. */
  zones?: ReadonlySet<string | number>;
  mostDepth?: number;
  mostContainers?: number;
}

/** One pass over the structure. It gives up only on text that `JSON.parse` refuses too, and then says where. */
export function scan(text: string, options: ScanOptions, meet: (oddity: Oddity) => void): number | undefined {
  const { zones, mostDepth, mostContainers = Number.POSITIVE_INFINITY } = options;
  const open: Container[] = [];
  const isInZone = (): boolean => {
    const parent = open.at(-1);
    return parent !== undefined && zones !== undefined && (parent.isInZone || zones.has(parent.at));
  };
  const note = (kind: Oddity["kind"], start: number, end: number): void =>
    meet({
      kind,
      start,
      end,
      open,
      isInZone: kind === "number" ? isInZone() : open.at(-1)?.isInZone === true,
    });
  let inner: Container | undefined;
  let previous = ":";
  let containers = 0;
  for (let index = 0; index < text.length; index++) {
    const char = text.charAt(index);
    if (char === " " || char === "\n" || char === "\r" || char === "\t") continue;
    if (char === '"') {
      const end = closingQuote(text, index);
      if (end < 0) return undefined;
      if (inner?.keys && previous !== ":") {
        const key = readKey(text, index, end);
        if (key === undefined) return index;
        inner.at = key;
        if (inner.keys.has(key)) note("repeated_key", index, end + 1);
        else if (key === "__proto__") note("proto_key", index, end + 1);
        inner.keys.add(key);
      }
      if (text[index + 1] === "\\") {
        MARKED.lastIndex = index + 1;
        if (MARKED.test(text)) note("marked", index, end + 1);
      }
      index = end;
    } else if (char === "{" || char === "[") {
      if (open.length === mostDepth) {
        throw new AppError(
          "too_large",
          `The JSON is nested deeper than the limit of ${LIMITS.nesting} levels.`,
        );
      }
      // Two characters of text become some sixty bytes of heap.
      if (++containers > mostContainers)
        throw new AppError(
          "too_large",
          `The JSON holds more than the limit of ${mostContainers} lists and objects.`,
        );
      inner = { keys: char === "{" ? new Set() : undefined, at: 0, isInZone: isInZone() };
      open.push(inner);
    } else if (char === "," || char === ":" || char === "}" || char === "]") {
      if (previous === "," || previous === ":" || (previous === "[" && char !== "]")) return index;
      if (char === "}" || char === "]") {
        open.pop();
        inner = open.at(-1);
      } else if (typeof inner?.at === "number") inner.at++;
    } else {
      SCALAR.lastIndex = index;
      if (!SCALAR.test(text)) return index;
      const end = SCALAR.lastIndex;
      if (char <= "9" && !fitsDouble(text.slice(index, end))) note("number", index, end);
      index = end - 1;
    }
    previous = char;
  }
  return undefined;
}

function closingQuote(text: string, opening: number): number {
  let quote = text.indexOf('"', opening + 1);
  while (quote > 0) {
    let before = quote - 1;
    while (text[before] === "\\") before--;
    if ((quote - before) % 2 === 1) break;
    quote = text.indexOf('"', quote + 1);
  }
  return quote;
}

function readKey(text: string, opening: number, closing: number): string | undefined {
  const key = text.slice(opening + 1, closing);
  if (!key.includes("\\")) return key;
  try {
    return JSON.parse(`"${key}"`) as string;
  } catch {
    return undefined;
  }
}
