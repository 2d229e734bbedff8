// A number that a double cannot hold is a `bigint` if it is an integer, and else `JSON.rawJSON` of its digits.

/** With the value `exact`, it says that a request or an answer holds such numbers. */
export const NUMBERS_HEADER = "countersign-numbers";

export function holdsExact(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value === "bigint";
  return JSON.isRawJSON(value) || (Array.isArray(value) ? value : Object.values(value)).some(holdsExact);
}

export function writeExact(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? JSON.rawJSON(String(value)) : value;
}

/** `JSON.stringify` that takes a `bigint`. */
export function writeJson(value: unknown): string {
  return JSON.stringify(value, holdsExact(value) ? writeExact : undefined);
}

/** `JSON.parse` that loses no digit. Slower, so it is for text that is known to need it. */
export function readJson(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, { source = "" }: { source?: string } = {}) => {
    if (typeof value !== "number") return value;
    if (/^-?\d+$/.test(source) && !Number.isSafeInteger(value)) return BigInt(source);
    return source === String(value) ? value : JSON.rawJSON(source);
  });
}
