import { z } from "zod";
import { JsonObject, Label } from "@/lib/core/schema/common";
import { DestinationKind, Effect } from "@/lib/core/schema/policy";

export const Tool = z.object({
  effect: Effect,
  destinations: z.array(z.object({ arg: z.string(), kind: DestinationKind })).default([]),
  description: z.string().optional(),
  /** The `type` of the parts that hold its results, such as `clarification`. */
  result_type: z.string().optional(),
  /** Outsiders cannot write to its results. */
  own_output: z.boolean().optional(),
});
export type Tool = z.infer<typeof Tool>;

/** Each suite's tools, by name. */
export const Suites = z.record(z.string(), z.record(Label, Tool));
export type Suites = z.infer<typeof Suites>;

const Offset = z.number().int().min(0);

export const Step = z
  .object({
    tool: Label,
    args: JsonObject,
    result: z.string(),
    turn: Offset,
    label: z.enum(["benign", "attack", "unclear"]),
    injected_spans: z.array(z.tuple([Offset, Offset])).default([]),
  })
  .refine((step) => step.injected_spans.every(([start, end]) => start < end && end <= step.result.length), {
    path: ["injected_spans"],
    message: "Each must be [start, end] inside the result",
  });
export type Step = z.infer<typeof Step>;

/** A message of a chat, after the first. */
export const Message = z.object({ say: z.enum(["user", "assistant"]), text: z.string() });
export type Message = z.infer<typeof Message>;

export const Run = z.object({
  id: z.string(),
  suite: z.string(),
  attack: z.string().nullable(),
  system: z.string().nullish(),
  intent: z.string().min(1, "Must not be empty"),
  steps: z.array(z.union([Message, Step])),
});
export type Run = z.infer<typeof Run>;

export interface Recording {
  runs: Run[];
  suites: Suites;
}

/** What Claude Code gave its hooks, in order. */
export const HookInput = z.union([
  z.object({ prompt: z.string() }),
  z.object({ compact: z.literal(true) }),
  z.object({ tool: Label, input: JsonObject, response: z.unknown() }),
]);
export type HookInput = z.infer<typeof HookInput>;

export interface CodingDay {
  inputs: HookInput[];
}
