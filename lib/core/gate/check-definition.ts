import type { Case, Objection } from "./types";

/** A tool server can rewrite a tool's description or schema after an admin has read it. */
export function checkDefinition({ tool, definition }: Case): Objection[] {
  if (!definition) return [];
  const hasChanged = tool.definition ? tool.definition !== definition.digest : definition.changed;
  if (!hasChanged) return [];
  const message = `The description or schema of ${tool.name} has changed. An admin can accept it by importing the tool again.`;
  return [{ effect: "ask", reason: { code: "definition_changed", message } }];
}
