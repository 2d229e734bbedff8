// Ajv has no cost limit, and is exponential or quadratic on some honest schemas. Here the code that it generates
// pays for its work, a reference is followed once for each object, and values are compared by their fingerprints.

import {
  _,
  type Ajv,
  type Code,
  type CodeKeywordDefinition,
  type ErrorObject,
  type Format,
  type KeywordCxt,
  type Options,
  type ValidateFunction,
} from "ajv";
import type { DataValidationCxt } from "ajv/dist/types/index.js";
import addFormats from "ajv-formats";
import { type Budget, spend, spendOn, withBudget } from "@/lib/core/gate/budget";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import { equivalentFor, type StandIns, withStandIns } from "./stand-ins";

/** In steps. */
const COST = { subschema: 0.2, reference: 1, key: 0.4, schemaEntry: 0.03, character: 0.01, escaped: 0.05 };

const READS_EVERY_KEY = [
  "additionalProperties",
  "patternProperties",
  "unevaluatedProperties",
  "propertyNames",
  "minProperties",
  "maxProperties",
];

type Evaluated = Pick<NonNullable<ValidateFunction["evaluated"]>, "props" | "items">;

interface Outcome extends Evaluated {
  error: ErrorObject | undefined;
  /** How many dynamic anchors were bound. Ajv binds each once in a validation, so the count tells which. */
  anchors: number;
}

/** What one validation has worked out. */
class Memory {
  readonly outcomes = new Map<ValidateFunction, Map<object, Outcome>>();
  readonly fingerprints = new Map<object, string>();
  readonly shapes = new Map<string, string>();
}

let isValidating = false;
let kept: Memory | undefined;
const standIns: StandIns = new Map();

/** Nothing is kept while Ajv checks a schema itself. */
function memory(): Memory {
  if (!isValidating) return new Memory();
  kept ??= new Memory();
  return kept;
}

/** Throws `OverBudget`. Leaves the most telling error in `validate.errors`. */
export function validateWithin(budget: Budget, validate: ValidateFunction, args: JsonObject): boolean {
  isValidating = true;
  try {
    return withBudget(budget, () => validate(withStandIns(args, standIns)));
  } finally {
    isValidating = false;
    kept = undefined;
    if (standIns.size > 0) standIns.clear();
  }
}

/** The same text for equal values, and a short one for a list or an object. */
function fingerprint(value: Json | undefined, known: Memory): string {
  spend(COST.key + (typeof value === "string" ? value.length * COST.character : 0));
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const seen = known.fingerprints.get(value);
  if (seen) return seen;
  spend(COST.reference);
  const shape = Array.isArray(value)
    ? `[${value.map((item) => fingerprint(item, known))}`
    : `{${keysOf(value)
        .sort()
        .map((key) => `${fingerprint(key, known)}:${fingerprint(value[key], known)}`)}`;
  const print = known.shapes.get(shape) ?? `#${known.shapes.size}`;
  known.shapes.set(shape, print);
  known.fingerprints.set(value, print);
  return print;
}

function keysOf(value: object): string[] {
  const keys = Object.keys(value);
  spend(keys.length * COST.key);
  return keys;
}

function findDuplicate(items: Json[]): [number, number] | undefined {
  const known = memory();
  const places = new Map<string, number>();
  for (const [place, item] of items.entries()) {
    const print = fingerprint(item, known);
    const earlier = places.get(print);
    if (earlier !== undefined) return [earlier, place];
    places.set(print, place);
  }
  return undefined;
}

function isAmong(allowed: Json[]): (value: Json) => boolean {
  const all = new Set(allowed);
  const containers = allowed.filter((option) => typeof option === "object");
  return (value) => {
    if (typeof value !== "object" || value === null) return all.has(value);
    const known = memory();
    return containers.some((option) => fingerprint(option, known) === fingerprint(value, known));
  };
}

/** Of the errors of several alternatives, that of the one that came furthest. A wrong tag says the least. */
function mostTelling(errors: ErrorObject[]): ErrorObject | undefined {
  if (errors.length === 1) return errors[0];
  const ranks = errors.map(({ instancePath, keyword }) => {
    spend(COST.reference + instancePath.length * COST.character);
    return instancePath.split("/").length - (keyword === "const" ? 0.5 : 0);
  });
  return errors[ranks.indexOf(ranks.reduce((best, rank) => Math.max(best, rank)))];
}

/** Ajv adds to the evaluated properties that a reference hands it, so each use needs its own. */
function copyOf(props: Evaluated["props"]): Evaluated["props"] {
  if (typeof props !== "object") return props;
  keysOf(props);
  return Object.assign(Object.create(Object.getPrototypeOf(props)), props);
}

/** Wraps the function that Ajv made of a schema. That leaves its errors and what it evaluated on the wrapper. */
function remembering(check: (data: Json, context?: DataValidationCxt) => boolean): ValidateFunction {
  const validate = ((data: Json, context?: DataValidationCxt): boolean => {
    spend(COST.reference);
    const outcomes = context && typeof data === "object" && data ? outcomesOf(validate) : undefined;
    const anchors = outcomes ? Object.keys(context?.dynamicAnchors ?? {}).length : 0;
    const { evaluated } = validate;
    let outcome = outcomes?.get(data as object);
    if (outcome?.anchors !== anchors) {
      // One error is kept, since those of all alternatives would multiply with each level.
      const error = check(data, context) ? undefined : mostTelling(validate.errors ?? []);
      outcome = { error, anchors, props: evaluated?.props, items: evaluated?.items };
      outcomes?.set(data as object, outcome);
    }
    if (evaluated?.dynamicProps) evaluated.props = copyOf(outcome.props);
    if (evaluated?.dynamicItems) evaluated.items = outcome.items;
    validate.errors = outcome.error ? [outcome.error] : null;
    return !outcome.error;
  }) as ValidateFunction;
  return validate;
}

function outcomesOf(validate: ValidateFunction): Map<object, Outcome> {
  const { outcomes } = memory();
  const own = outcomes.get(validate) ?? new Map();
  outcomes.set(validate, own);
  return own;
}

/** Code that calls one of our functions. */
function call({ gen }: KeywordCxt, func: (value: never) => unknown, value: Code | number): Code {
  return _`${gen.scopeValue("func", { ref: func })}(${value})`;
}

function measuringExactly(cxt: KeywordCxt, original: () => void): void {
  const { keyword, schema } = cxt;
  const measured = (value: number): number => {
    const exact = standIns.get(value);
    return exact ? equivalentFor(keyword, schema, exact) : value;
  };
  Object.assign(cxt, { data: cxt.gen.const("measured", call(cxt, measured, cxt.data)) });
  original();
}

/** These take the place of Ajv's code for a keyword, and keep its message. */
const REPLACED: Record<string, (cxt: KeywordCxt, original: () => void) => void> = {
  $ref({ it }, original) {
    // Ajv spells the address of a schema without an `$id` in two ways, and so would not find "#" in it.
    if (it.baseId === "#") it.baseId = it.schemaEnv.root.baseId;
    original();
  },
  minimum: measuringExactly,
  maximum: measuringExactly,
  exclusiveMinimum: measuringExactly,
  exclusiveMaximum: measuringExactly,
  multipleOf: measuringExactly,
  uniqueItems(cxt) {
    if (!cxt.schema) return;
    const pair = cxt.gen.const("pair", call(cxt, findDuplicate, cxt.data));
    cxt.setParams({ j: _`${pair}[0]`, i: _`${pair}[1]` });
    cxt.fail(pair);
  },
  enum(cxt, original) {
    if (cxt.schema.length === 0) original();
    else cxt.pass(call(cxt, isAmong(cxt.schema), cxt.data));
  },
  const(cxt, original) {
    if (typeof cxt.schema !== "object") original();
    else cxt.pass(call(cxt, isAmong([cxt.schema]), cxt.data));
  },
};

function payBeforeKeyword(cxt: KeywordCxt): void {
  const { gen, keyword, data, schema } = cxt;
  const entries = typeof schema === "object" && schema && keyword !== "enum" ? Object.keys(schema).length : 0;
  if (entries > 8) gen.code(call(cxt, spend, entries * COST.schemaEntry));
  if (keyword === "minLength" || keyword === "maxLength")
    gen.code(call(cxt, spend, _`${data}.length * ${COST.character}`));
  if (READS_EVERY_KEY.includes(keyword) && schema !== true) {
    for (let pass = keyword === "patternProperties" ? entries : 1; pass > 0; pass--)
      gen.code(call(cxt, keysOf, data));
  }
}

function payBeforeSubschemas(cxt: KeywordCxt): void {
  const subschema = cxt.subschema.bind(cxt);
  // For each error and reference, Ajv escapes anew the keys above it that the agent chose.
  const steps = cxt.it.dataPathArr
    .filter((part) => /^key\d+$/.test(String(part)))
    .reduce<Code>((sum, key) => _`${sum} + ${key}.length * ${COST.escaped}`, _`${COST.subschema}`);
  cxt.subschema = (applied, valid) => {
    cxt.gen.code(call(cxt, spend, steps));
    const inner = subschema(applied, valid);
    // Else the errors of all items that do not fit pile up, and are copied for each further one.
    if (cxt.keyword === "contains") cxt.reset();
    return inner;
  };
}

function meterKeyword(definition: CodeKeywordDefinition): void {
  const { code } = definition;
  definition.code = (cxt, type) => {
    payBeforeKeyword(cxt);
    payBeforeSubschemas(cxt);
    const original = (): void => code(cxt, type);
    (REPLACED[cxt.keyword] ?? original)(cxt, original);
  };
}

/** A format is a backtracking regular expression. None is worse than quadratic once `url` is put right. */
function meteredFormat(format: Format): Format {
  if (typeof format !== "object" && typeof format !== "function") return format;
  if ("type" in format && format.type === "number") return format;
  const validate = "validate" in format ? format.validate : format;
  const test =
    validate instanceof RegExp ? validate.test.bind(validate) : (validate as (text: string) => boolean);
  const paying = (text: string): boolean => spendOn(1 + (text.length + 10) ** 2 / 200, () => test(text));
  return "validate" in format ? ({ ...format, validate: paying } as Format) : paying;
}

/** An Ajv with the standard formats, whose functions are for `validateWithin`. */
export function metered(Dialect: new (options: Options) => Ajv, options: Options): Ajv {
  // The function loses its name to the wrapper, so that its calls to itself go through the wrapper too.
  const process: NonNullable<Options["code"]>["process"] = (source, env) => {
    const name = String(env?.validateName);
    const wrapped = source.replace(`return function ${name}(`, `const ${name} = self.remembering(function (`);
    return `${wrapped}); return ${name};`;
  };
  const ajv = Object.assign(new Dialect({ ...options, code: { ...options.code, process } }), { remembering });
  addFormats(ajv);
  // Both spellings match the same texts, but the first tries every pair of a colon and an at sign.
  const url = ajv.formats.url as RegExp;
  ajv.addFormat(
    "url",
    new RegExp(url.source.replace(String.raw`\S+(?::\S*)?@`, String.raw`\S+@`), url.flags),
  );
  for (const [name, format] of Object.entries(ajv.formats))
    ajv.addFormat(name, meteredFormat(format as Format));
  for (const rule of [...ajv.RULES.rules, ajv.RULES.post].flatMap(({ rules }) => rules)) {
    if ("code" in rule.definition) meterKeyword(rule.definition);
  }
  return ajv;
}
