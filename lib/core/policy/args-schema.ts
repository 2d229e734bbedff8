import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { RE2JS } from "re2js";
import { Budget, MOST_STEPS } from "@/lib/core/gate/budget";
import { meteredPattern } from "@/lib/core/gate/metered-pattern";
import type { JsonObject } from "@/lib/core/schema/common";
import { metered, validateWithin } from "./metered-ajv";

/** The agent chooses the text that a `pattern` meets, so patterns run in linear time. */
function linearRegExp(pattern: string): { test(text: string): boolean; toString(): string } {
  // Ajv tells patterns apart by their string form.
  return { test: meteredPattern(RE2JS.translateRegExp(pattern)), toString: () => pattern };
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

const current = metered(Ajv2020, OPTIONS);
const draft7 = metered(Ajv, OPTIONS);

function explain(error: ErrorObject | undefined): string {
  const extra = error?.params.additionalProperty ?? error?.params.unevaluatedProperty;
  const subject = error?.instancePath ? `The argument ${error.instancePath}` : "The arguments";
  return `${subject} ${error?.message ?? "must fit the tool's schema"}${extra ? `: ${extra}` : ""}.`;
}

/** Says what is wrong with some arguments. Throws `OverBudget`. */
export type ArgsCheck = (args: JsonObject, budget?: Budget) => string | undefined;

/** Throws if the schema is not sound. */
export function compileArgsSchema(schema: JsonObject): ArgsCheck {
  if (schema.$async) throw new Error("$async schemas are not supported");
  const ajv = String(schema.$schema).includes("draft-07") ? draft7 : current;
  try {
    const validate = ajv.compile(schema);
    return (args, budget = new Budget(MOST_STEPS)) =>
      validateWithin(budget, validate, args) ? undefined : explain(validate.errors?.[0]);
  } finally {
    ajv.removeSchema(schema);
  }
}
