import { CountersignError } from "./errors.js";
import { readJson, writeJson } from "./exact-json.js";

function unfilterable(): CountersignError {
  return new CountersignError(
    "unfilterable",
    "The tool ran, but its result is withheld: the policy lists `fields`, and it is not a record or a list of records.",
  );
}

function pick(value: unknown, fields: readonly string[]): unknown {
  if (value === undefined || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, fields));
  if (Object.prototype.toString.call(value) !== "[object Object]") throw unfilterable();
  const record = value as Record<string, unknown>;
  return Object.fromEntries(fields.filter((field) => field in record).map((field) => [field, record[field]]));
}

/** Keeps only `fields` of a record, of each record in a list, or of the JSON text of either. */
export function pickFields<Result>(result: Result, fields: readonly string[] | undefined): Result {
  if (!fields) return result;
  if (typeof result !== "string") return pick(result, fields) as Result;
  try {
    return writeJson(pick(readJson(result), fields)) as Result;
  } catch {
    // The parser's own message would quote the text.
    throw unfilterable();
  }
}
