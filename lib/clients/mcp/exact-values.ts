// The MCP libraries round long numbers, keep one of two equal keys, and drop a key named `__proto__`. So a message's text
// is marked before they read it (see exact-json.ts), and the marks come off after they have written it.
import { hasMarks, stringifyExact, withMarks, withoutMarks } from "@/lib/core/json/exact-json";
import { parseStrictJson } from "@/lib/core/json/parse-strict";
import { type Oddity, scan } from "@/lib/core/json/scan";
import type { JsonObject } from "@/lib/core/schema/common";
import { readJson, writeJson } from "@/sdk/src/exact-json";

/** The protocol leaves what lies under these keys to the tool. */
const FREE = new Set(["arguments", "structuredContent", "data", "_meta", "inputSchema", "outputSchema"]);
/** The protocol's own measures, which the libraries refuse unless they are doubles. */
const MEASURE =
  /^(?:code|size|progress|total|ttl|pollInterval|temperature|default|priority|\w+(?:Ms|Priority)|m(?:in|ax)(?:imum|[A-Z]\w+))$/;

export function markMessage(json: string): string {
  const marks: Oddity[] = [];
  scan(json, { zones: FREE }, (oddity) => {
    const { kind, isInZone, open } = oddity;
    if (isInZone || kind === "marked" || (kind === "number" && !MEASURE.test(String(open.at(-1)?.at))))
      marks.push(oddity);
  });
  return withMarks(json, marks);
}

/** A client's arguments as Countersign would read them. Throws if they repeat a key. */
export function checkedArgs(args: JsonObject): JsonObject {
  const json = JSON.stringify({ args });
  return hasMarks(json)
    ? (parseStrictJson(withoutMarks(json), undefined, true) as { args: JsonObject }).args
    : args;
}

/** Marked arguments in the form that the SDK sends exactly. */
export function forSdk(args: JsonObject): JsonObject {
  const json = JSON.stringify(args);
  return hasMarks(json) ? (readJson(withoutMarks(json)) as JsonObject) : args;
}

/** Approved arguments from the SDK, marked for their way to the server. */
export function fromSdk(args: JsonObject): JsonObject {
  return JSON.parse(markMessage(writeJson({ arguments: args }))).arguments;
}

/** With the nearest double for each marked number, as a policy needs it. */
export function rounded<Value>(value: Value): Value {
  return JSON.parse(stringifyExact(value), (_key, member) =>
    typeof member === "number" ? Math.max(-Number.MAX_VALUE, Math.min(member, Number.MAX_VALUE)) : member,
  );
}
