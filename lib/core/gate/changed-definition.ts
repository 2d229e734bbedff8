// A tool server can rewrite a tool's description or schema after an admin has read it. The new text is then stored as
// an untrusted part of the session, so it is traced, masked and erased like any other.
import { hash } from "node:crypto";
import { digestArgs } from "@/lib/core/json/digest";
import { definitionText } from "@/lib/core/provenance/definition-text";
import type { DefinitionChange, ToolDefinition } from "@/lib/core/schema/call";
import type { Part, PartInput } from "@/lib/core/schema/part";
import type { ToolPolicy } from "@/lib/core/schema/policy";

type Accepted = Pick<ToolPolicy, "definition" | "defined_as" | "description">;

export function hasChanged(tool: Accepted, definition: ToolDefinition): boolean {
  return tool.definition ? tool.definition !== definition.digest : definition.changed === true;
}

function partId(name: string, digest: string): string {
  return `definition-${hash("sha256", `${name}\n${digest}`, "hex").slice(0, 16)}`;
}

/** Undefined unless `defined_as` is the very text whose digest the policy pins. */
function acceptedText({ definition, defined_as = "" }: Accepted): string | undefined {
  try {
    const accepted = JSON.parse(defined_as);
    return digestArgs(accepted) === definition ? definitionText(accepted) : undefined;
  } catch {
    return undefined;
  }
}

/** The definition as its call keeps it, and the parts that hold its texts if it has changed. */
export function splitDefinition(
  name: string,
  tool: Accepted | undefined,
  given: ToolDefinition,
): { definition: ToolDefinition; parts: PartInput[] } {
  const { digest, changed, first } = given;
  const definition = { digest, changed, first: first && { digest: first.digest } };
  if (!tool || !hasChanged(tool, given)) return { definition, parts: [] };
  const partOf = ({ digest, text }: Pick<ToolDefinition, "digest" | "text">, type: string): PartInput[] =>
    text
      ? [{ id: partId(name, digest), authority: "untrusted_data", source: name, type, content: text }]
      : [];
  const needsFirst = first && (tool.definition ?? first.digest) === first.digest && !acceptedText(tool);
  const versions = needsFirst ? [first, given] : [given];
  return { definition, parts: versions.flatMap((version) => partOf(version, "tool_description")) };
}

/** The two texts of a changed definition, as far as they are known. */
export function changeOf(
  name: string,
  tool: Accepted,
  definition: ToolDefinition,
  parts: readonly Part[],
): DefinitionChange {
  const find = (digest = ""): Part | undefined => {
    const wanted = partId(name, digest);
    const found = parts.filter(({ id }) => id === wanted);
    return found.find(({ supplied_by }) => supplied_by === "host") ?? found[0];
  };
  const whole = acceptedText(tool) ?? find(tool.definition ?? definition.first?.digest)?.content;
  const { description } = tool;
  return {
    before: whole ?? (description ? definitionText({ description }) : null),
    is_partial: whole === undefined,
    after_ref: find(definition.digest)?.ref ?? null,
    is_pinned: tool.definition !== undefined,
  };
}
