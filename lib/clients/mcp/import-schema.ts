import { compileArgsSchema } from "@/lib/core/policy/args-schema";
import { nameWords } from "@/lib/core/policy/name-words";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const words = (list: string): Set<string> => new Set(list.split(" "));
const HOLDS_SCHEMAS = words("items prefixItems additionalProperties propertyNames allOf anyOf oneOf");
const NAMES_SCHEMAS = words("properties $defs definitions");
const PLAIN = words(
  "type enum const required $ref minimum maximum multipleOf minLength maxLength minItems maxItems uniqueItems minProperties maxProperties",
);
/** Kept where the gate can check them as written. */
const DOUBTFUL = words("format pattern exclusiveMinimum exclusiveMaximum");
const DEEPEST_SAMPLE = 6;

function compiles(schema: JsonObject): boolean {
  try {
    compileArgsSchema(schema);
    return true;
  } catch {
    return false;
  }
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Only ever loosens, so that no call that the server would take is denied for a keyword that was left out. */
function loosen(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(loosen);
  if (!isJsonObject(schema)) return schema;
  const kept: JsonObject = {};
  for (const [keyword, value] of Object.entries(schema)) {
    if (keyword === "additionalProperties" && schema.patternProperties) continue;
    if (keyword === "required" && !Array.isArray(value)) continue;
    // Loosened branches may overlap, which `oneOf` would refuse.
    if (HOLDS_SCHEMAS.has(keyword)) kept[keyword === "oneOf" ? "anyOf" : keyword] = loosen(value);
    else if (NAMES_SCHEMAS.has(keyword) && isJsonObject(value)) kept[keyword] = mapValues(value, loosen);
    else if (PLAIN.has(keyword) || (DOUBTFUL.has(keyword) && compiles({ [keyword]: value }))) {
      kept[keyword] = value;
    }
  }
  if (schema.nullable === true && typeof kept.type === "string") kept.type = [kept.type, "null"];
  return kept;
}

/** A server's schema without its prose and whatever else the gate's strict check would refuse. */
export function importSchema(schema: JsonObject): JsonObject | undefined {
  const loose = loosen(schema) as JsonObject;
  return [loose, { $schema: DRAFT_7, ...loose }].find(compiles);
}

/** Arguments in the schema's shape, from which destinations can be guessed as they are from real calls. */
export function sampleArgs(root: JsonObject, tool: string): JsonObject {
  const isMail = /mail/.test(nameWords(tool));
  let budget = 5000;
  const sample = (schema: Json | undefined, key: string, depth: number): Json => {
    if (!isJsonObject(schema) || depth > DEEPEST_SAMPLE || budget-- < 0) return null;
    const { $ref, properties, items, format, type } = schema;
    if (typeof $ref === "string") {
      const step = (at: Json | undefined, name: string): Json | undefined =>
        isJsonObject(at) ? at[name] : undefined;
      return sample($ref.split("/").slice(1).reduce(step, root), key, depth + 1);
    }
    if (isJsonObject(properties)) return mapValues(properties, (own, name) => sample(own, name, depth + 1));
    if (items) return [sample(items, key, depth + 1)];
    const branch = [schema.anyOf, schema.oneOf, schema.allOf]
      .flat()
      .find((one) => isJsonObject(one) && one.type !== "null");
    if (branch) return sample(branch, key, depth + 1);
    if (![type].flat().includes("string")) return 0;
    if (format === "uri" || format === "url") return "https://example.com";
    const isAddress =
      /\bemails?( address(es)?)?$/.test(nameWords(key)) || (isMail && /^(to|recipients?)$/i.test(key));
    return format === "email" || isAddress ? "someone@example.com" : "";
  };
  const args = sample(root, "", 0);
  return isJsonObject(args) ? args : {};
}
