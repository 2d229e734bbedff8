import { obtainApproval, type Spent, type WaitOptions } from "./approval.js";
import type { Warn } from "./background.js";
import { pickFields } from "./fields.js";
import type { Loaders } from "./loaders.js";
import type { OutcomeQueue } from "./outcome-queue.js";
import type { PartQueue } from "./part-queue.js";
import { contentOf, messageOf } from "./result-text.js";
import type { Transport } from "./transport.js";
import type { Call, Decision, JsonObject, PartInput } from "./wire.js";

export interface ToolContext {
  signal: AbortSignal | undefined;
  callId: string;
  tool: string;
  /** True if a reviewer changed the arguments. */
  edited: boolean;
  /** The only fields that the policy lets the tool hand back, if it lists any. */
  fields: string[] | undefined;
  /** The facts as they were just loaded to redeem. Make a write conditional on them. */
  facts: JsonObject | undefined;
  /** The id of the waiver that let the call run without a person. */
  waivedBy: string | undefined;
  /** While the agent is only observed: the decision that the gate would have given. */
  would: Decision | undefined;
}

export type Tool<Args, Result> = (args: Args, context: ToolContext) => Result | PromiseLike<Result>;

export interface RunOptions<Result, Args = JsonObject> extends WaitOptions, Loaders<Args> {
  /** The parts to record for a result, in place of one `tool_output` part with its text. */
  toParts?(result: Result, callId: string): PartInput[];
  /** Applies the policy's `fields` to a result that wraps its records, in place of `pickFields`. */
  applyFields?(result: Result, fields: string[]): Result;
}

/** What a call needs of its client and its session. */
export interface Channel {
  transport: Transport;
  outcomes: OutcomeQueue;
  parts: PartQueue;
  warn: Warn;
}

export type SubmittedCall = Call & { redemption?: Spent };

function record<Result>(
  channel: Channel,
  call: Call,
  result: Result,
  options: RunOptions<Result, never>,
): void {
  try {
    if (options.toParts) {
      channel.parts.add(options.toParts(result, call.id));
      return;
    }
  } catch (error) {
    channel.warn(error as Error);
  }
  if (result === undefined) return;
  const origin = { authority: "tool_output", source: call.tool, call_id: call.id } as const;
  channel.parts.add([{ id: `result-${call.id}`, ...origin, ...contentOf(result) }]);
}

/** Takes a submitted call through wait, redeem, run and report. */
export async function runCall<Args, Result>(
  channel: Channel,
  submitted: SubmittedCall,
  run: Tool<Args, Result>,
  options: RunOptions<Result, Args>,
): Promise<Result> {
  const first = { call: submitted, redemption: submitted.redemption };
  const { call, redemption } = await obtainApproval(channel, first, options);
  const { id, tool, edited, waived_by: waivedBy, would } = call;
  const { signal, applyFields = pickFields } = options;
  const { args, fields, facts } = redemption;
  const when = call.effect === "read" ? "soon" : "now";
  if (signal?.aborted) {
    await channel.outcomes.report(id, { ok: false, summary: "Aborted before the tool ran." }, when);
    throw signal.reason;
  }
  let result: Result;
  try {
    result = await run(args as Args, { signal, callId: id, tool, edited, fields, facts, waivedBy, would });
    if (fields) result = applyFields(result, fields);
  } catch (error) {
    // No `call_id`: even a tool with trusted output quotes other systems in its errors.
    channel.parts.add([{ id: `error-${id}`, authority: "tool_output", source: tool, ...contentOf(error) }]);
    await channel.outcomes.report(id, { ok: false, summary: messageOf(error) }, "now");
    throw error;
  }
  record(channel, call, result, options);
  await channel.outcomes.report(id, { ok: true }, when);
  return result;
}
