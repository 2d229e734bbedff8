// A server's schema is advice to the model, and seldom what the server checks: servers fill in defaults, drop unknown
// keys, clamp numbers, parse JSON sent as text and take ids in several spellings. So only its outline is imported.
import { nameWords } from "@/lib/core/policy/name-words";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";

const DEEPEST = 4;
const MOST_STEPS = 5000;
const MOST_LINKS = 20;
/** These count also beside a reference. */
const NOTES = ["default", "description", "nullable"];

/** What lenient servers take for each type. */
const TAKEN = new Map<Json | undefined, string[]>([
  ["string", ["string", "number"]],
  ["number", ["number", "string"]],
  ["integer", ["number", "string"]],
  ["boolean", ["boolean", "string", "number"]],
  ["array", ["array", "string"]],
  ["object", ["object", "string"]],
  ["null", ["null"]],
]);

/** The value may be something other than an address on the network. */
const ALSO_LOCAL =
  /\b(data|file|resource)[ -](ur[il]|path)|\b(data|file):|\blocal (file|path)|\bor (a )?path/i;

function mapValues(object: Json | undefined, change: (value: Json, key: string) => Json): JsonObject {
  const members = isJsonObject(object) ? Object.entries(object) : [];
  return Object.fromEntries(members.map(([key, value]) => [key, change(value, key)]));
}

function branchesOf({ anyOf, oneOf }: JsonObject): Json[] {
  return [anyOf, oneOf].find((list) => Array.isArray(list)) ?? [];
}

/** Reads one tool's schema, in any draft, at a bounded cost. What it cannot follow is `{}`, which takes anything. */
class SchemaReader {
  #steps = MOST_STEPS;

  constructor(private readonly root: JsonObject) {}

  /** The schema behind references and wrappers, with `nullable` set if one of them allows null. */
  resolve(schema: Json | undefined, links = 0): JsonObject {
    if (!isJsonObject(schema) || links > MOST_LINKS || this.#steps-- < 0) return {};
    const { $ref, allOf, ...own } = schema;
    const notes = Object.fromEntries(Object.entries(own).filter(([keyword]) => NOTES.includes(keyword)));
    if (typeof $ref === "string") return { ...this.resolve(this.#target($ref), links + 1), ...notes };
    if (Array.isArray(allOf) && allOf.length === 1 && !own.type && !own.properties)
      return { ...this.resolve(allOf[0], links + 1), ...notes };
    const branches = branchesOf(schema);
    const others = branches.filter((branch) => !isJsonObject(branch) || branch.type !== "null");
    if (others.length !== 1 || own.properties) return schema;
    return {
      ...this.resolve(others[0], links + 1),
      ...notes,
      ...(branches.length > 1 && { nullable: true }),
    };
  }

  #target(reference: string): Json | undefined {
    if (!/^#(\/|$)/.test(reference)) return undefined;
    const step = (at: Json | undefined, key: string): Json | undefined =>
      isJsonObject(at) ? at[key] : undefined;
    return reference.split("/").slice(1).reduce(step, this.root);
  }

  /** Undefined if any type may do. */
  types(schema: JsonObject, depth = 0): string[] | undefined {
    if (schema.format === "json" || schema.contentMediaType || depth > DEEPEST) return undefined;
    const lists = schema.type
      ? [schema.type].flat().map((type) => TAKEN.get(type))
      : branchesOf(schema).map((branch) => this.types(this.resolve(branch), depth + 1));
    if (lists.length === 0 || !lists.every((list) => list !== undefined)) return undefined;
    return [...new Set([...lists.flat(), ...(schema.nullable ? ["null"] : [])])];
  }

  /** The arguments that a schema names, also in its alternatives. */
  members(schema: JsonObject): JsonObject {
    const branches = [...branchesOf(schema), ...(Array.isArray(schema.allOf) ? schema.allOf : [])];
    const lists = [...branches.map((branch) => this.resolve(branch)), schema].map(
      ({ properties }) => properties,
    );
    return Object.fromEntries(lists.filter(isJsonObject).flatMap(Object.entries));
  }

  outline(given: Json | undefined, depth: number, isNeeded = false): JsonObject {
    const schema = depth > DEEPEST ? {} : this.resolve(given);
    const types = this.types(schema);
    const { properties, items, prefixItems } = schema;
    return {
      ...(types && { type: isNeeded ? types : [...new Set([...types, "null"])] }),
      ...(isJsonObject(properties) && {
        properties: mapValues(properties, (member) => this.outline(member, depth + 1)),
      }),
      ...(isJsonObject(items) && !prefixItems && { items: this.outline(items, depth + 1) }),
    };
  }

  /** A value in the schema's shape. It is 0, which is no destination, where a rule for one could refuse a good call. */
  sample(given: Json | undefined, key: string, isMail: boolean, depth: number): Json {
    const schema = depth > DEEPEST ? {} : this.resolve(given);
    const { properties, items, format, type } = schema;
    const about = typeof schema.description === "string" ? schema.description.slice(0, 2000) : "";
    if (schema.enum || schema.const !== undefined) return 0;
    if (isJsonObject(properties))
      return mapValues(properties, (member, name) => this.sample(member, name, isMail, depth + 1));
    const described = (inner: Json | undefined): Json => {
      const own = this.resolve(inner);
      return this.sample({ description: about, ...own }, key, isMail, depth + 1);
    };
    if (items) return [described(items)];
    const branches = branchesOf(schema).filter((branch) => this.resolve(branch).type !== "null");
    if (!type && branches.length > 0) {
      const samples = branches.flatMap(described);
      return samples.every((sample) => typeof sample === "string") ? (samples.find(Boolean) ?? "") : 0;
    }
    if (![type].flat().includes("string") || ALSO_LOCAL.test(about)) return 0;
    if (format === "url" || (format === "uri" && !/\buris?$/.test(nameWords(key))))
      return "https://example.com";
    const isRecipient = /^(to|recipients?)$/i.test(key) && (isMail || /\be-?mail address/i.test(about));
    const isAddress = format === "email" || isRecipient || /\bemails?( address(es)?)?$/.test(nameWords(key));
    return isAddress ? "someone@example.com" : "";
  }
}

/** The names of the arguments, the types that a lenient server takes for them, and which have no default. */
export function importSchema(root: JsonObject): JsonObject {
  const reader = new SchemaReader(root);
  const schema = reader.resolve(root);
  const own = isJsonObject(schema.properties) ? schema.properties : {};
  const required = [...new Set(Array.isArray(schema.required) ? schema.required : [])].filter((name) => {
    const member = reader.resolve(own[String(name)]);
    return (
      typeof name === "string" && !("default" in member) && reader.types(member)?.includes("null") === false
    );
  });
  // An argument of one alternative may be anything in another.
  const properties = mapValues(reader.members(schema), (member, name) =>
    Object.hasOwn(own, name) ? reader.outline(member, 1, required.includes(name)) : {},
  );
  return { type: "object", ...(required.length > 0 && { required }), properties };
}

/** Arguments in the schema's shape, from which destinations can be guessed as they are from real calls. */
export function sampleArgs(root: JsonObject, tool: string): JsonObject {
  const reader = new SchemaReader(root);
  const isMail = /mail/.test(nameWords(tool));
  return mapValues(reader.members(reader.resolve(root)), (member, name) =>
    reader.sample(member, name, isMail, 1),
  );
}
