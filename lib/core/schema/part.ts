import { z } from "zod";
import { JsonObject } from "./common";

export const Authority = z.enum(["system", "developer", "user", "tool_output", "untrusted_data"]);
export type Authority = z.infer<typeof Authority>;

export const Classification = z.enum(["public", "internal", "confidential", "restricted"]);
export type Classification = z.infer<typeof Classification>;

const PartId = z.string().min(1).max(256);
const FreeLabel = z.string().max(1024);

/** One piece of the agent's context, as it is sent. */
export const PartInput = z.strictObject({
  id: PartId,
  content: z.string(),
  authority: Authority.default("untrusted_data"),
  source: FreeLabel.optional(),
  type: FreeLabel.optional(),
  uri: z.string().max(8192).optional(),
  media_type: FreeLabel.optional(),
  classification: Classification.optional(),
  owner: FreeLabel.optional(),
  derived_from: z.array(PartId).max(5000).optional(),
  call_id: z.uuid().optional(),
});
export type PartInput = z.infer<typeof PartInput>;

/** A stored part. Ids can repeat between the host, the agent and child sessions; `ref` cannot. */
export const Part = PartInput.extend({
  ref: z.number().int(),
  supplied_by: z.enum(["host", "agent"]),
  /** The store's verdict, which may be lower than `authority` suggests. */
  trusted: z.boolean(),
  /** Set on the part that states a turn's intent. */
  turn: z.number().int().optional(),
  /** Set once retention has erased the content and labels. */
  erased: z.boolean().optional(),
  intent_id: z.string().optional(),
  /** On an intent: the agent's message that it answers. The model wrote it, so it is never traced. */
  replying_to: z.string().optional(),
  /** Set on the host's other parts with `user` authority, which ground values in that turn only. */
  added_in_turn: z.number().int().optional(),
  /** Set on trusted tool output: the arguments of its call, which it may echo and so cannot vouch for. */
  call_args: JsonObject.optional(),
});
export type Part = z.infer<typeof Part>;

export const AddParts = z.strictObject({ parts: z.array(PartInput) });
export const PartsAdded = z.object({ added: z.number().int() });
export const PartIds = z.object({ ids: z.array(z.string()) });
