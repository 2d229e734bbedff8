import { z } from "zod";
import { AppError } from "@/lib/core/errors";

/** What the server needs to know of the messages that it has had. It is not signed: an app key can state them all. */
const Cursor = z.object({
  session: z.uuid(),
  /** How many messages it covers. */
  count: z.number(),
  /** The current turn's `intent_id`, and a digest of its words alone. */
  turn: z.string(),
  words: z.string(),
  /** Of the current turn: how many messages the model wrote, and whether any had text. */
  answers: z.number(),
  hasReplied: z.boolean(),
  /** The current turn's tool calls other than reads, each as digests of its kind and its id. */
  writes: z.string(),
  /** Set if a call of this turn may be stored in an earlier session, or under the key that an older SDK made. */
  looksBack: z.boolean(),
  /** The current turn's id as that SDK made it. */
  sdkTurn: z.string().optional(),
});
export type Cursor = z.infer<typeof Cursor>;

export function mustResend(): AppError {
  const message = "This cursor no longer fits the thread. Send all its messages, without a cursor.";
  return new AppError("conflict", message, { reason: "resend" });
}

export function writeCursor(cursor: Cursor): string {
  return Buffer.from(JSON.stringify(cursor)).toString("base64url");
}

export function readCursor(text: string): Cursor {
  try {
    return Cursor.parse(JSON.parse(Buffer.from(text, "base64url").toString()));
  } catch {
    throw mustResend();
  }
}
