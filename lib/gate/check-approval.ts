import type { Case, Objection } from "./types";

export function checkApproval({ tool }: Case): Objection[] {
  if (tool.approval === "never") return [];
  const message = `The policy asks a person before ${tool.name} runs.`;
  return [{ effect: "ask", reason: { code: "approval_required", message } }];
}
