// Sends a conversation's prompts and results to its session, in order, and replaces a session that is full or over.
import type { PartInput } from "@/lib/core/schema/part";
import type { OpenedSession } from "@/lib/core/schema/session";
import type { HookContext } from "./context";
import { Conversation, type Prompt, type Unsent } from "./conversation";
import { Refused, request } from "./request";
import { partsOf } from "./tool-result";
import { wasTyped } from "./transcript";

const SESSION_SECONDS = 7 * 86_400;
/** How long a call waits for Claude Code to write the prompt to its transcript. */
const PROOF_MS = 2000;

export const SESSION_ENDED =
  "This session has been ended. A prompt that the user types outside a sandbox starts another, as does /clear.";

/** No hook sees all that the model reads, so no session of it may look clean. */
const UNSEEN: PartInput = {
  id: "unseen-context",
  content:
    "The agent may have read more than is shown here: its project's instructions, and earlier parts of this conversation.",
  authority: "untrusted_data",
  source: "hook",
};

function isOver(error: unknown): boolean {
  return error instanceof Refused && error.code === "session_ended";
}

function turnOf({ intent, intent_id, isTyped }: Prompt): object {
  return { intent, intent_id, trigger: isTyped ? "user" : "external" };
}

export function sessionOf(conversation: Conversation): string {
  const id = conversation.sessionId();
  if (!id) throw new Error("The hook has seen no prompt in this session. Type one, and try again.");
  return id;
}

/** Opens or resumes the conversation's session. Hooks that do so at once get the same one. */
async function open(
  conversation: Conversation,
  prompt: Prompt,
  context: HookContext,
  continues?: string,
): Promise<void> {
  const { login, stateFolder } = context;
  const thread = {
    external_id: conversation.id,
    continues,
    refresh_tools: true,
    ttl_seconds: SESSION_SECONDS,
  };
  const body = { ...turnOf(prompt), ...thread, principal: login.principal, provenance: [UNSEEN] };
  const { id } = await request<OpenedSession>(login, "POST /sessions", { body });
  if (!conversation.sessionId()) Conversation.forgetIdle(stateFolder);
  conversation.saveSession(id, prompt);
}

function mayContinue(error: unknown): boolean {
  return error instanceof Refused && (error.reason === "full" || error.reason === "expired");
}

async function sendPrompt(conversation: Conversation, prompt: Prompt, context: HookContext): Promise<void> {
  const known = conversation.sessionId();
  try {
    // Unlike resuming, this fails if someone has ended the session, which only a person may overrule.
    if (known && !prompt.isTyped)
      await request(context.login, `POST /sessions/${known}/turns`, { body: turnOf(prompt) });
    await open(conversation, prompt, context);
  } catch (error) {
    if (!known || !mayContinue(error)) throw error;
    await open(conversation, prompt, context, known);
  }
}

async function sendPart(conversation: Conversation, part: PartInput, context: HookContext): Promise<void> {
  const send = (id: string): Promise<unknown> =>
    request(context.login, `POST /sessions/${id}/provenance`, { body: { parts: [part] } });
  const id = sessionOf(conversation);
  context.sandbox?.onRead?.(part);
  try {
    await send(id);
  } catch (error) {
    if (!mayContinue(error)) throw error;
    const lost = { intent: "(the prompt is in the earlier session)", intent_id: id, isTyped: false };
    await open(conversation, conversation.prompt() ?? lost, context, id);
    await send(sessionOf(conversation));
  }
}

async function send(
  conversation: Conversation,
  entry: Unsent,
  context: HookContext,
  waitUntil: number,
): Promise<void> {
  if ("prompt" in entry) {
    const { prompt, mark } = entry;
    const isTyped = mark ? await wasTyped(prompt.intent, mark, waitUntil) : prompt.isTyped;
    const current = conversation.prompt();
    const isAside =
      !isTyped &&
      prompt.turnId &&
      prompt.turnId === current?.turnId &&
      prompt.intent_id !== current.intent_id;
    if (!isAside) return sendPrompt(conversation, { ...prompt, isTyped }, context);
    // A notification during a turn does not take the place of what the user asked for.
    const parts = partsOf(prompt.intent, { id: prompt.intent_id, source: "notification" });
    return send(conversation, { parts }, context, waitUntil);
  }
  const sendParts = async (): Promise<void> => {
    // With no session there is no call to judge, and the first session will start out tainted.
    if (conversation.sessionId()) for (const part of entry.parts) await sendPart(conversation, part, context);
  };
  const { outcome } = entry;
  await Promise.all([
    sendParts(),
    outcome && request(context.login, "POST /outcomes", { body: { outcomes: [outcome] } }),
  ]);
}

/** No call may be submitted until this has succeeded. What belongs to an ended session is dropped with it. */
export async function sendBacklog(
  conversation: Conversation,
  context: HookContext,
  proofMs = PROOF_MS,
): Promise<void> {
  const waitUntil = Date.now() + proofMs;
  let isEnded = false;
  await conversation.drainBacklog(async (entry) => {
    try {
      await send(conversation, entry, context, waitUntil);
      if ("prompt" in entry) isEnded = false;
    } catch (error) {
      if (!isOver(error))
        throw new Error(`A prompt or a tool's result is not recorded yet. ${(error as Error).message}`);
      isEnded = true;
    }
  });
  if (isEnded) throw new Error(SESSION_ENDED);
}
