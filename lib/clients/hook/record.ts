// Turns Claude Code's events into entries of the backlog. They go to disk first, so that no failure loses them.
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import type { JsonObject } from "@/lib/core/schema/common";
import { sendBacklog } from "./backlog";
import type { HookContext } from "./context";
import type { Conversation } from "./conversation";
import { EDITORS, isObject, optionalText, textField } from "./event";
import { keepFields, resultParts } from "./tool-result";
import { readEntries, unseenParts } from "./transcript";

/** Fits into a request, whatever its characters. */
const LONGEST_INTENT = 1024 * 1024;

export async function recordPrompt(
  conversation: Conversation,
  event: JsonObject,
  context: HookContext,
): Promise<void> {
  if (typeof event.prompt !== "string") throw new Error("The event has no prompt.");
  for (const parts of conversation.takeAllHeld()) conversation.addToBacklog({ parts });
  const intent = event.prompt.slice(0, LONGEST_INTENT).toWellFormed() || "(a prompt without text)";
  const prompt = {
    intent,
    intent_id: randomUUID(),
    turnId: optionalText(event, "prompt_id"),
    isTyped: !context.sandbox && event.source === "user",
  };
  const transcript = optionalText(event, "transcript_path");
  if (context.sandbox || event.source !== undefined || !transcript) {
    conversation.addToBacklog({ prompt });
    return sendBacklog(conversation, context);
  }
  // A turn's trust cannot be raised later, so it opens with the first call, when the transcript has the proof.
  const from = statSync(transcript, { throwIfNoEntry: false })?.size ?? 0;
  conversation.addToBacklog({ prompt, mark: { transcript, from } });
}

/** Records skills, attached files and the like from the transcript, and at first all that a fork inherits. */
export async function recordUnseen(
  conversation: Conversation,
  transcript: string,
  context: HookContext,
): Promise<void> {
  const from = conversation.transcriptRead();
  const { entries, end } = readEntries(transcript, from ?? 0);
  const parts = unseenParts(entries, from === undefined);
  if (parts.length > 0) conversation.addToBacklog({ parts });
  if (end !== from) conversation.saveTranscriptRead(end);
  if (parts.length > 0) await sendBacklog(conversation, context);
}

/** Answers `PostToolUse` and `PostToolUseFailure`, whose result is the tool's own and may hold more than the model gets. */
export async function recordResult(
  conversation: Conversation,
  event: JsonObject,
  context: HookContext,
): Promise<JsonObject> {
  const useId = String(event.tool_use_id);
  const ok = event.hook_event_name === "PostToolUse";
  const running = conversation.takeRunning(useId);
  const kept = ok && running?.fields ? keepFields(event.tool_response, running.fields) : undefined;
  // An edit that worked tells the model nothing but its own words.
  const isEcho = ok && EDITORS.includes(String(event.tool_name));
  const parts = isEcho ? [] : resultParts(kept === undefined ? event : { ...event, tool_response: kept });
  if (context.batches) conversation.hold(useId, parts);
  const outcome = running && { call_id: running.callId, ok };
  conversation.addToBacklog({ parts: context.batches ? [] : parts, outcome });
  if (kept === undefined) {
    // The batch follows at once, and takes the outcome along.
    if (!context.batches) await sendBacklog(conversation, context);
    return {};
  }
  // A hook that fails leaves the model the whole result. The backlog holds up the next call instead.
  return { hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput: kept } };
}

/** Answers `PostToolBatch`. A tool use that never ran has only a refusal for a result, which is left out. */
export async function recordBatch(
  conversation: Conversation,
  event: JsonObject,
  context: HookContext,
): Promise<void> {
  if (!Array.isArray(event.tool_calls)) throw new Error("The event has no tool_calls.");
  for (const use of event.tool_calls.filter(isObject)) {
    const useId = textField(use, "tool_use_id");
    const held = conversation.takeHeld(useId);
    if (held ? held.length > 0 : conversation.takeRunning(useId)) {
      const isWhole = use.tool_response !== undefined;
      conversation.addToBacklog({ parts: isWhole ? resultParts(use) : (held ?? []) });
    }
  }
  await sendBacklog(conversation, context);
}
