import { randomUUID } from "node:crypto";
import type { JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import type { OpenedSession } from "@/lib/core/schema/session";
import type { HookContext } from "./context";
import { Conversation } from "./conversation";
import type { Login } from "./login";
import { request } from "./request";
import { resultParts } from "./tool-result";

const SESSION_SECONDS = 7 * 86_400;

/** The model still remembers what the old session read, so the new one must not look clean. */
const EARLIER: PartInput = {
  id: "earlier-conversation",
  content:
    "This conversation goes on from a session that has ended. What the agent read there is not shown here.",
  authority: "untrusted_data",
  source: "hook",
};

export async function recordPrompt(
  conversation: Conversation,
  event: JsonObject,
  { login, stateFolder, sandbox }: HookContext,
): Promise<void> {
  if (typeof event.prompt !== "string") throw new Error("The event has no prompt.");
  const isTyped = !sandbox && event.source === "user";
  const turn = {
    intent: event.prompt.toWellFormed() || "(a prompt without text)",
    intent_id: randomUUID(),
    trigger: isTyped ? "user" : "external",
  };
  const known = conversation.sessionId();
  // Unlike resuming, this fails if the session has ended, which only a person may overrule.
  if (known && !isTyped) await request(login, `POST /sessions/${known}/turns`, { body: turn });
  const thread = { external_id: conversation.id, refresh_tools: true, ttl_seconds: SESSION_SECONDS };
  const body = { ...turn, ...thread, principal: login.principal };
  const { id } = await request<OpenedSession>(login, "POST /sessions", { body });
  if (!known) Conversation.forgetIdle(stateFolder);
  else if (known !== id && !isTyped) throw new Error("This session has been ended.");
  else if (known !== id) conversation.keepUnsent({ parts: [EARLIER] });
  conversation.saveSessionId(id);
}

export function sessionOf(conversation: Conversation): string {
  const id = conversation.sessionId();
  if (!id) throw new Error("The hook has seen no prompt in this session. Type one, and try again.");
  return id;
}

export async function sendResults(login: Login, conversation: Conversation): Promise<void> {
  await conversation
    .drainUnsent(async ({ parts, outcome }) => {
      const route = `POST /sessions/${sessionOf(conversation)}/provenance` as const;
      const sendParts = async (): Promise<void> => {
        for (const part of parts) await request(login, route, { body: { parts: [part] } });
      };
      await Promise.all([
        sendParts(),
        outcome && request(login, "POST /outcomes", { body: { outcomes: [outcome] } }),
      ]);
    })
    .catch((error) => {
      const advice = error.code === "too_large" ? " Start a new session with /clear." : "";
      throw new Error(`A tool's result is not recorded yet. ${error.message}${advice}`);
    });
}

/** The result goes to disk first, so that whatever fails afterwards, the next call waits for it. */
export async function recordResult(
  conversation: Conversation,
  event: JsonObject,
  { login }: HookContext,
): Promise<void> {
  const callId = conversation.takeRunning(String(event.tool_use_id));
  const outcome = callId ? { call_id: callId, ok: event.hook_event_name === "PostToolUse" } : undefined;
  conversation.keepUnsent({ parts: resultParts(event), outcome });
  await sendResults(login, conversation);
}
