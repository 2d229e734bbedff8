import type { Tool } from "@modelcontextprotocol/client";
import { definitionText } from "@/lib/core/provenance/definition-text";
import type { ToolDefinition } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import { rounded } from "./exact-values";

interface Defined {
  tool: Tool;
  digest: string;
}

const texts = new WeakMap<Tool, string>();

/** All that a server says of a tool, apart from its name. */
export function definitionOf({
  title,
  description,
  inputSchema,
  outputSchema,
  annotations,
}: Tool): JsonObject {
  return rounded({ title, description, inputSchema, outputSchema, annotations } as JsonObject);
}

/** For the policy's `defined_as`: one line of JSON, with every hidden character spelt out. */
export function definedAs(tool: Tool): string {
  return JSON.stringify(definitionOf(tool)).replace(
    /\p{C}|[^\S ]|\p{Default_Ignorable_Code_Point}/gu,
    (hidden) => hidden.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

function withText({ tool, digest }: Defined): { digest: string; text: string } {
  return { digest, text: texts.getOrInsertComputed(tool, () => definitionText(definitionOf(tool))) };
}

/** What a call says of its tool. The text always goes along, since only the server knows what the policy has accepted. */
export function reportOf(present: Defined, first: Defined): ToolDefinition {
  const changed = present.digest !== first.digest;
  return { ...withText(present), changed, first: changed ? withText(first) : undefined };
}
