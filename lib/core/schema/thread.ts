import { z } from "zod";
import { Call, Outcome, SubmitCall } from "./call";
import { JsonObject, Label } from "./common";
import { Redeem, Redemption } from "./confirmation";
import { PartInput } from "./part";
import { Principal, Trigger } from "./session";

/** Something that the model read, and that neither it nor the user wrote. */
export const Piece = PartInput.pick({ content: true, source: true, media_type: true, uri: true }).extend({
  /** Set if `content` was written from a value, so that spacing and the order of keys do not matter. */
  json: z.boolean().optional(),
  /** Set on a slice of a text that no request can carry. A cut can make a new value, so it is never trusted. */
  sliced: z.boolean().optional(),
  /** The whole text's length, if the rest of it is not sent. */
  length: z.number().int().optional(),
});
export type Piece = z.infer<typeof Piece>;

/** A framework's message, reduced to what provenance needs. */
export const Message = z.strictObject({
  role: z.enum(["system", "user", "assistant", "tool"]),
  id: z.string().optional(),
  /** What its author wrote. */
  text: z.string().optional(),
  pieces: z.array(Piece).default([]),
  /** On an assistant's message: the tools that it called. */
  calls: z
    .array(z.strictObject({ id: z.string().optional(), tool: z.string(), args: z.unknown().optional() }))
    .default([]),
});
export type Message = z.infer<typeof Message>;

/** How a call went, with its result as it will come back in the history. */
export const Report = Outcome.extend({
  call_id: z.uuid().toLowerCase(),
  session_id: z.uuid().toLowerCase(),
  pieces: z.array(Piece).default([]),
  /** Set if the tool returned an error in place of throwing it. */
  is_error: z.boolean().optional(),
});
export type Report = z.infer<typeof Report>;

export const Reports = z.strictObject({ reports: z.array(Report).max(1000) });

export const ThreadHistory = z.strictObject({
  principal: Principal,
  /** Your id for the conversation. */
  thread: Label.optional(),
  /** In place of `thread`: a random id that the calls of one run share. */
  run: Label.optional(),
  trigger: Trigger.default("user"),
  /** The system prompts that you vouch for. */
  system: z.array(z.string()).default([]),
  /** From an earlier answer. `messages` then has only those that follow the ones sent until then. */
  cursor: z.string().optional(),
  messages: z.array(Message),
  /** Outside text that the model was given beside the messages. */
  found: z.array(Piece).default([]),
});
export type ThreadHistory = z.infer<typeof ThreadHistory>;

export const StoredHistory = z.object({ session_id: z.string(), cursor: z.string() });
export type StoredHistory = z.infer<typeof StoredHistory>;

export const ThreadCall = ThreadHistory.extend({
  reports: Reports.shape.reports.default([]),
  call: z.strictObject({
    id: z.string().optional(),
    tool: Label,
    args: JsonObject,
    /** If `messages` lacks the answer that holds this call: how many equal calls precede it there. */
    twin: z.number().int().min(0).optional(),
    /** Above 0 for a deliberate new start of the same tool call. */
    attempt: z.number().int().min(0).default(0),
  }),
  ...SubmitCall.pick({ facts: true, suspends: true }).shape,
  /** A random value, by which a repeat of this request gets the same redemption. */
  redeem: Label,
  /** Set if you load facts or a resource to redeem. The answer is then `start` in place of `run`. */
  loads: z.boolean().optional(),
});
export type ThreadCall = z.infer<typeof ThreadCall>;

export const StartCall = Redeem.pick({ facts: true, resource: true }).extend({
  redeem: Label,
  /** Of the arguments for which `facts` and `resource` were loaded. */
  args_digest: z.string(),
  /** Only for an observed call, which may be stored masked: its arguments. */
  args: JsonObject.optional(),
  /** The thread's session, which then knows a refusal when it comes back in the history. */
  session_id: z.uuid().toLowerCase().optional(),
});
export type StartCall = z.infer<typeof StartCall>;

export const Refusal = z.object({
  code: z.enum([
    "denied",
    "expired",
    "unused",
    "cancelled",
    "killed",
    "revoked",
    "already_used",
    "resource_denied",
    "stale",
    "mismatch",
    "invalid",
  ]),
  /** What to give the model as the tool's result. */
  message: z.string(),
});
export type Refusal = z.infer<typeof Refusal>;

/** What to do next about a call. Run the tool on `run`, and never otherwise. */
export const NextStep = z.object({
  next: z.enum(["run", "wait", "start", "refuse"]),
  call: Call,
  session_id: z.string(),
  cursor: z.string().optional(),
  redemption: Redemption.optional(),
  /** With `run`, after an edit: what to tell the model before the result. */
  note: z.string().optional(),
  /** With `run`: whether the report must be stored before the result is handed on. */
  report: z.enum(["now", "soon"]).optional(),
  refusal: Refusal.optional(),
});
export type NextStep = z.infer<typeof NextStep>;
