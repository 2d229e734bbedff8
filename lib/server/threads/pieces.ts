// A thread's pieces as parts. Stored ids end in these digests, so changing one would store every piece again.
import { isAppError } from "@/lib/core/errors";
import type { Piece, Report, ThreadHistory } from "@/lib/core/schema/thread";
import type { AppActor } from "@/lib/server/actors/actor";
import { sha256 } from "@/lib/server/actors/credentials";
import { addParts } from "@/lib/server/sessions/add-parts";
import type { NewPart } from "@/lib/server/sessions/stage-parts";
import type { Runtime } from "@/lib/server/store/runtime";

export function digest(...values: unknown[]): string {
  return sha256(JSON.stringify(values)).slice(0, 32);
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function sortedJson(value: unknown): string {
  return JSON.stringify(value, sortKeys);
}

/** Else two results that differ in the last digit of a long id would get the same name. */
function keepDigits(_key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  return typeof value === "number" && /^-?\d{16,}$/.test(source) ? { digits: source } : value;
}

function comparable({ content, json }: Piece): string {
  try {
    return json ? sortedJson(JSON.parse(content, /\d{16}/.test(content) ? keepDigits : undefined)) : content;
  } catch {
    return content;
  }
}

/** The same for a piece as a tool returned it and as it comes back, also from a database that reorders keys. */
function markOf(piece: Piece): string {
  return digest(piece.source, comparable(piece), piece.media_type, piece.uri);
}

/** Tells the gate and the reviewer that the agent has read something which they cannot see. */
function described(part: NewPart, length = Buffer.byteLength(part.content)): NewPart {
  const content = `(${length} bytes, too large to record) ${part.content.slice(0, 200)}`;
  return { ...part, content, authority: "untrusted_data", media_type: "application/octet-stream" };
}

function partsOf(piece: Piece, name: string, labels: Partial<NewPart>): NewPart[] {
  const { json: _, sliced, length, ...sent } = piece;
  const mark = markOf(piece);
  const part: NewPart = { ...sent, id: `${name}-${mark}`, authority: "untrusted_data", ...labels };
  if (sliced || length) part.authority = "untrusted_data";
  return length ? [described({ ...part, id: `${part.id}-rest-${digest(mark)}` }, length), part] : [part];
}

/** All that the model has read but for the user's words and its own. Only the vouched prompts are trusted. */
export function historyParts({ system, found, messages }: ThreadHistory): NewPart[] {
  const prompts = system.filter((prompt) => prompt.trim());
  const vouched = new Set(["", ...prompts.map((prompt) => prompt.trim())]);
  const source = "system prompt";
  // Applications put retrieved documents into prompts, so one that was only found is outside text.
  const outside = messages.flatMap(({ role, text = "", pieces }) =>
    role === "system" && !vouched.has(text.trim()) ? [{ content: text, source }, ...pieces] : pieces,
  );
  return [
    ...prompts.map(
      (content): NewPart => ({
        id: `system-${digest(content)}`,
        content,
        source,
        authority: "system",
        once: "id",
      }),
    ),
    ...[...found, ...outside].flatMap((piece) => partsOf(piece, "history", { once: "mark" })),
  ];
}

export function resultParts({ call_id, ok, is_error, pieces }: Report, call?: NewPart["call"]): NewPart[] {
  return pieces.flatMap((piece, index) =>
    partsOf(piece, `result-${call_id}-${index}`, {
      authority: "tool_output",
      // Even a tool with trusted output quotes other systems in its errors.
      call_id: ok && !is_error ? call_id : undefined,
      call,
      once: "id",
    }),
  );
}

/** A refusal comes back in the history, and is no outsider's text. It can quote the model, so only its mark is kept. */
export function refusalPart(tool: string, message: string): NewPart {
  const id = `refusal-${markOf({ source: tool, content: message })}`;
  return { id, content: "", source: "refusal", authority: "developer", once: "id" };
}

export function isFull(error: unknown): boolean {
  return isAppError(error) && error.extra.reason === "full";
}

/** Halves what a full session refuses, until the part that does not fit stands alone and is described. */
export async function storeWhatFits(
  runtime: Runtime,
  actor: AppActor,
  sessionId: string,
  parts: NewPart[],
): Promise<void> {
  const [first] = parts;
  if (!first) return;
  try {
    await addParts(runtime, actor, { sessionId, parts });
  } catch (error) {
    if (!isFull(error)) throw error;
    if (parts.length === 1) await addParts(runtime, actor, { sessionId, parts: [described(first)] });
    else
      for (const half of [parts.slice(0, parts.length >> 1), parts.slice(parts.length >> 1)])
        await storeWhatFits(runtime, actor, sessionId, half);
  }
}
