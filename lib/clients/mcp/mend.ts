// Servers send tools and results that the official clients refuse whole. These keep all that can be kept.

import { type CallToolResult, isSpecType, specTypeSchemas, type Tool } from "@modelcontextprotocol/client";
import { isString, stringifyExact } from "@/lib/core/json/exact-json";
import { isJsonObject, type JsonObject } from "@/lib/core/schema/common";

export function asText(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

/** The same schema, in the narrow form that the protocol asks of its top level. */
export function objectSchema(given: unknown): JsonObject {
  const { properties, required, $schema, ...rest } = isJsonObject(given) ? given : ({} as JsonObject);
  const members = isJsonObject(properties) ? Object.entries(properties) : undefined;
  return {
    ...(typeof $schema === "string" && { $schema }),
    ...rest,
    type: "object",
    ...(members && {
      properties: Object.fromEntries(
        members.map(([name, member]) => [name, isJsonObject(member) ? member : member ? {} : { not: {} }]),
      ),
    }),
    ...(Array.isArray(required) && { required: required.filter((name) => typeof name === "string") }),
  };
}

/** `core` with each other field of `given` that leaves it valid. */
function withValid(core: object, given: JsonObject, isValid: (value: unknown) => boolean): unknown {
  const whole = { ...given, ...core };
  if (isValid(whole)) return whole;
  const valid = Object.entries(given).filter(([key, value]) => isValid({ [key]: value, ...core }));
  return { ...Object.fromEntries(valid), ...core };
}

export function mendTool(given: JsonObject): Tool | undefined {
  const core = { name: given.name, inputSchema: objectSchema(given.inputSchema) };
  const parsed = specTypeSchemas.Tool["~standard"].validate(withValid(core, given, isSpecType.Tool));
  return parsed.issues ? undefined : (parsed.value as Tool);
}

/** Content of a kind that no client knows becomes its JSON, as text. */
export function mendResult(given: JsonObject): CallToolResult {
  const content = [given.content ?? []]
    .flat()
    .map((block) =>
      isSpecType.ContentBlock(block) ? block : asText(isString(block) ? block : stringifyExact(block)),
    );
  return withValid({ content }, given, isSpecType.CallToolResult) as CallToolResult;
}
