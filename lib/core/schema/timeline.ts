import { z } from "zod";
import { Call, CallEdit, CheckedDestination, Headline, Vote } from "./call";
import { PageQuery, Timestamp } from "./common";
import { Part } from "./part";

export const TimelineQuery = PageQuery.extend({
  /** An entry's `id`: the `ref` of the newest part at that point, then the call's id if it is one. */
  cursor: z
    .string()
    .regex(
      /^\d{1,9}(_[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})?$/,
      "Must be the `next_cursor` of an earlier page",
    )
    .optional(),
});
export type TimelineQuery = z.infer<typeof TimelineQuery>;

/** A part's labels, with the start of its content. */
export const PartSummary = Part.omit({ content: true, call_args: true, derived_from: true }).extend({
  excerpt: z.string(),
  /** Of the whole content. */
  characters: z.number().int(),
});
export type PartSummary = z.infer<typeof PartSummary>;

const Entry = z.object({ id: z.string(), at: Timestamp });

export const TimelineEntry = z.discriminatedUnion("kind", [
  Entry.extend({ kind: z.literal("turn"), turn: z.number().int(), part: PartSummary }),
  Entry.extend({
    kind: z.literal("source"),
    part: PartSummary,
    /** The tool of the call that it is the result of. */
    tool: z.string().optional(),
  }),
  /** A child session was opened or given a new task. Its own steps are on its own timeline. */
  Entry.extend({ kind: z.literal("handoff"), session_id: z.string(), agent: z.string(), part: PartSummary }),
  Entry.extend({
    kind: z.literal("call"),
    call: Call,
    destinations: z.array(CheckedDestination),
    headline: Headline,
    votes: z.array(Vote),
    edits: z.array(CallEdit),
    /** Who gave the remembered approval that allowed it. */
    remembered_by: Vote.shape.person.nullable(),
  }),
]);
export type TimelineEntry = z.infer<typeof TimelineEntry>;
