import { whyUngrounded } from "./grounding";
import type { Case, Objection } from "./types";

function ask(code: string, message: string): Objection[] {
  return [{ effect: "ask", reason: { code, message }, waivable: true }];
}

export function checkApproval(call: Case): Objection[] {
  const { tool } = call;
  if (tool.approval === "never") return [];
  if (tool.approval === "always") {
    return ask("approval_required", `The policy asks a person before ${tool.name} runs.`);
  }
  const ungrounded = whyUngrounded(tool, call.args, call.analysis().trace);
  if (ungrounded) return ask("ungrounded", ungrounded);
  if (call.history.isRepeat) {
    return ask("repeat", `This turn already has a ${tool.name} call with the same guarded values.`);
  }
  return [];
}
