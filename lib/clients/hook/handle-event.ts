import type { JsonObject } from "@/lib/core/schema/common";
import { Conversation } from "./conversation";
import { readToolUse, textField } from "./event";
import { gateTool, type Patience } from "./gate-tool";
import { recordPrompt, recordResult } from "./record";

/** The hook's answer. An event that it has no part in gets no opinion. */
export async function handleEvent(event: JsonObject, patience: Patience): Promise<JsonObject> {
  const name = textField(event, "hook_event_name");
  const conversation = new Conversation(textField(event, "session_id"));
  if (name === "PreToolUse") return gateTool(conversation, readToolUse(event), patience);
  if (name === "UserPromptSubmit") await recordPrompt(conversation, event);
  else if (name === "PostToolUse" || name === "PostToolUseFailure") await recordResult(conversation, event);
  else if ("tool_input" in event) throw new Error(`It does not answer ${JSON.stringify(name)} events.`);
  return {};
}
