// What a thread's messages say of its turns. `before` stands for the messages that precede them.
import type { OpenTurn } from "@/lib/core/schema/session";
import type { Message, ThreadCall, ThreadHistory } from "@/lib/core/schema/thread";
import { type Cursor, mustResend } from "./cursor";
import { digest, sortedJson } from "./pieces";

export type Turn = OpenTurn & { intent_id: string };
type Progress = Pick<Cursor, "answers" | "hasReplied" | "writes">;

const REPLAYED_TURNS = 20;
/** LangGraph makes up such an id for each message, by which a retried job would pass for a new request. */
const RANDOM_ID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[\da-f]{4}-[\da-f]{12}$/;

/** What the agent last said before the user's message at `index`, unless the user has spoken since. */
function repliedTo(messages: Message[], index: number, before: Cursor | undefined): string | undefined {
  const last = messages
    .slice(0, index)
    .findLast(({ role, text }) => role === "user" || (role === "assistant" && text?.trim()));
  if (!last && before?.hasReplied) throw mustResend();
  return last?.role === "assistant" ? last.text : undefined;
}

function turnWithoutUser([first]: Message[]): Turn {
  const intent_id = digest(first?.text, first?.pieces);
  return { intent: "(no user message in the history)", intent_id, trigger: "external" };
}

/** The newest user message, after those that came since the last tool result and so have no turn yet. */
export function turnsToOpen({ messages, trigger }: ThreadHistory, before: Cursor | undefined): Turn[] {
  const newest = messages.findLastIndex(({ role }) => role === "user");
  if (newest < 0) return before ? [] : [turnWithoutUser(messages)];
  const lastResult = messages.findLastIndex(({ role }, index) => role === "tool" && index < newest);
  return [...messages.entries()]
    .filter(([index, { role }]) => role === "user" && index > lastResult)
    .slice(-REPLAYED_TURNS)
    .map(([index, { id, text }]) => {
      const replying_to = repliedTo(messages, index, before);
      // In a history that is cut to a fixed length, each "Yes" has the same index.
      const intent_id =
        id && !RANDOM_ID.test(id)
          ? digest(id, text)
          : digest((before?.count ?? 0) + index, text, replying_to);
      return { intent: text || "(a message without text)", intent_id, replying_to, trigger };
    });
}

/** The newest turn's id as version 0.1 of the SDK made it, from all the messages. */
export function sdkTurnOf(messages: Message[]): string | undefined {
  const index = messages.findLastIndex(({ role }) => role === "user");
  const newest = messages[index];
  return newest && digest(newest.id ?? index, newest.text);
}

export function kindOf({ tool, args }: { tool: string; args?: unknown }): string {
  return digest(tool, sortedJson(args ?? {}));
}

/** These digests travel with every request of a turn. */
function short(digested: string): string {
  return digested.slice(0, 8);
}

/** What the model has done in the newest turn. */
export function progressOf(
  messages: Message[],
  before: Cursor | undefined,
  isRead: (tool: string) => boolean,
): Progress {
  const start = messages.findLastIndex(({ role }) => role === "user");
  let { answers = 0, hasReplied = false, writes = "" } = (start < 0 && before) || {};
  for (const { role, text, calls } of messages.slice(start + 1)) {
    if (role !== "assistant") continue;
    answers++;
    hasReplied ||= Boolean(text?.trim());
    for (const call of calls)
      if (!isRead(call.tool)) writes += `${short(kindOf(call))}:${short(digest(call.id))} `;
  }
  return { answers, hasReplied, writes };
}

/**
 * How many equal calls the model made before this one in its turn. A retried run counts as the first one did,
 * whatever ids it gives its calls, and a model that has seen a call and repeats it counts one more.
 */
export function placeOf({ id, twin }: ThreadCall["call"], kind: string, { writes }: Cursor): number {
  const equals = writes.split(`${short(kind)}:`).slice(1);
  if (twin !== undefined) return equals.length + twin;
  const ownId = short(digest(id));
  const own = equals.findLastIndex((entry) => entry.startsWith(ownId));
  return own < 0 ? equals.length : own;
}
