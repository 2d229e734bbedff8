import { whyUngrounded } from "./grounding";
import type { Case, Objection } from "./types";

/** A tool server can rewrite a tool's description or schema after an admin has read it. */
function checkDefinition({ tool, definition }: Case): Objection[] {
  if (!definition) return [];
  const hasChanged = tool.definition ? tool.definition !== definition.digest : definition.changed;
  if (!hasChanged) return [];
  const message = `The description or schema of ${tool.name} has changed. An admin can accept it by importing the tool again.`;
  return [{ effect: "ask", reason: { code: "definition_changed", message } }];
}

function checkMode({ tool, args, analysis }: Case): Objection[] {
  const ask = (code: string, message: string): Objection[] => [
    { effect: "ask", reason: { code, message }, waivable: true },
  ];
  if (tool.approval === "never") return [];
  if (tool.approval === "always")
    return ask("approval_required", `The policy asks a person before ${tool.name} runs.`);
  const ungrounded = whyUngrounded(tool, args, analysis().trace);
  return ungrounded ? ask("ungrounded", ungrounded) : [];
}

export function checkApproval(call: Case): Objection[] {
  return [...checkDefinition(call), ...checkMode(call)];
}
