import type { JsonObject } from "@/lib/core/schema/common";
import type { HookContext } from "./context";
import { Conversation } from "./conversation";
import { readToolUse, textField } from "./event";
import { gateTool } from "./gate-tool";
import { recordBatch, recordPrompt, recordResult } from "./record";

/**
 * The hook's answer to one of Claude Code's events. An event that it has no part in gets no opinion.
 * If this throws, the caller must block: exit code 2, with the message.
 */
export async function handleEvent(event: JsonObject, context: HookContext): Promise<JsonObject> {
  const name = textField(event, "hook_event_name");
  const conversation = new Conversation(context.stateFolder, textField(event, "session_id"));
  if (name === "PreToolUse" || name === "PreSkillShellCommand")
    return gateTool(name, conversation, readToolUse(event), context);
  if (name === "PostToolUse" || name === "PostToolUseFailure")
    return recordResult(conversation, event, context);
  if (name === "UserPromptSubmit") await recordPrompt(conversation, event, context);
  else if (name === "PostToolBatch") await recordBatch(conversation, event, context);
  else if ("tool_input" in event) throw new Error(`It does not answer ${JSON.stringify(name)} events.`);
  return {};
}
