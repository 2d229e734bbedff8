import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { RE2JS } from "re2js";
import type { JsonObject } from "@/lib/core/schema/common";

/** The agent chooses the text that a `pattern` meets, so patterns run in linear time. */
function linearRegExp(pattern: string): { test(text: string): boolean; toString(): string } {
  const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
  // Ajv tells patterns apart by their string form.
  return { test: (text) => compiled.matcher(text).find(), toString: () => pattern };
}

// Strict about keywords, since a misspelt one would silently check nothing.
const OPTIONS: Options = {
  strictSchema: true,
  strictTypes: false,
  strictTuples: false,
  allowMatchingProperties: true,
  ownProperties: true,
  addUsedSchema: false,
  logger: false,
  code: { regExp: Object.assign(linearRegExp, { code: "linearRegExp" }) },
};

const current = addFormats(new Ajv2020(OPTIONS));
const draft7 = addFormats(new Ajv(OPTIONS));

function explain(error: ErrorObject | undefined): string {
  const extra = error?.params.additionalProperty ?? error?.params.unevaluatedProperty;
  const subject = error?.instancePath ? `The argument ${error.instancePath}` : "The arguments";
  return `${subject} ${error?.message ?? "must fit the tool's schema"}${extra ? `: ${extra}` : ""}.`;
}

/** Throws if the schema is not sound. The returned function says what is wrong with some arguments. */
export function compileArgsSchema(schema: JsonObject): (args: JsonObject) => string | undefined {
  if (schema.$async) throw new Error("$async schemas are not supported");
  const ajv = String(schema.$schema).includes("draft-07") ? draft7 : current;
  try {
    const validate = ajv.compile(schema);
    return (args) => (validate(args) ? undefined : explain(validate.errors?.[0]));
  } finally {
    ajv.removeSchema(schema);
  }
}
