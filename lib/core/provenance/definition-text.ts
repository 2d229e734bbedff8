import canonicalize from "canonicalize";
import { toYaml } from "@/lib/core/json/to-yaml";
import { LONGEST_DEFINITION } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";

export const CUT_NOTE = "\n# The rest is too long to show.\n";

/** An MCP tool's definition for people to read. Equal definitions give equal text, whatever the order of their keys. */
export function definitionText(definition: JsonObject): string {
  const { title, description, annotations, inputSchema, outputSchema } = JSON.parse(
    canonicalize(definition) as string,
  );
  const text = toYaml({ title, description, hints: annotations, input: inputSchema, output: outputSchema });
  return text.length <= LONGEST_DEFINITION
    ? text
    : text.slice(0, LONGEST_DEFINITION - CUT_NOTE.length) + CUT_NOTE;
}
