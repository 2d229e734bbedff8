import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import { isJsonObject, type JsonObject } from "@/lib/core/schema/common";
import { rounded } from "./exact-values";
import type { Answer } from "./gate";
import { asText, objectSchema } from "./mend";

type Schema = NonNullable<Tool["outputSchema"]>;

const compiler = new AjvJsonSchemaValidator();

/** The schema as the first of two choices, of which the second takes anything. */
function asAdvice({ $schema, $id: _, ...schema }: Schema): Schema {
  const moved = JSON.stringify(schema, (key, value) =>
    key === "$ref" && /^#(\/|$)/.test(value) ? `#/anyOf/0${value.slice(1)}` : value,
  );
  return { $schema, type: schema.type === "object" ? "object" : undefined, anyOf: [JSON.parse(moved), {}] };
}

/**
 * The output schema that a client is given. Clients report a result that misses it as a failure, which invites a
 * second run, so it binds only a tool that reads. One that they cannot compile would stop the tool, and is left out.
 */
export function listedOutput({ outputSchema, annotations }: Tool): Schema | undefined {
  if (!outputSchema) return undefined;
  const given = outputSchema.type === "object" ? objectSchema(outputSchema) : outputSchema;
  try {
    const schema = annotations?.readOnlyHint ? given : asAdvice(given);
    compiler.getValidator(rounded(schema) as JsonObject);
    return schema;
  } catch {
    return undefined;
  }
}

/** The server's result as it is, unless there is a note to add. `listed` is the tool as the client knows it. */
export function toToolResult({ result, notes }: Answer<CallToolResult>, listed?: Tool): CallToolResult {
  if (!result) return { isError: true, content: notes.map(asText) };
  const schema = listed?.outputSchema;
  const isBound = schema && listed.annotations?.readOnlyHint;
  let { structuredContent } = result;
  const isMissing =
    structuredContent === undefined || (schema?.type === "object" && !isJsonObject(structuredContent));
  if (schema && !isBound && isMissing && !result.isError) {
    // Clients insist on one, and some show the model nothing else.
    const text = result.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
    structuredContent = { content: structuredContent ?? text };
  }
  if (notes.length > 0 && !isBound && isJsonObject(structuredContent)) {
    structuredContent = { ...structuredContent, countersign_notes: notes };
  }
  return { ...result, content: [...notes.map(asText), ...result.content], structuredContent };
}
