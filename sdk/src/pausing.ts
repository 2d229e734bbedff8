import { type AdapterOptions, checkToolUse, messageOf } from "./conversation.js";
import type { Call, Principal } from "./index.js";

/** For a framework that has no names of its own for a run's user and conversation. */
export interface ThreadOptions extends AdapterOptions {
  /** The signed-in user for whom the agent acts. */
  principal: Principal;
  /** Your id for the conversation. Without it, each run is a session of its own. */
  thread?: string;
  /** Whether a held call waits in place (the default) or pauses the run in the framework's way, which needs `thread`. */
  whenPending?: "wait" | "interrupt";
}

export type ProposedUse = Parameters<typeof checkToolUse>[1];

export function assertCanInterrupt({
  whenPending,
  thread,
}: Pick<ThreadOptions, "whenPending" | "thread">): void {
  if (whenPending !== "interrupt" || thread) return;
  throw new Error('whenPending: "interrupt" needs `thread`, by which the resumed run finds its call again.');
}

/** Submits a call without running it, and returns it if it waits for a person. */
export async function heldCall(
  options: AdapterOptions,
  propose: () => ProposedUse,
  isResumed: boolean | undefined,
): Promise<Call | undefined> {
  let call: Call;
  try {
    call = await checkToolUse(options, propose());
  } catch (error) {
    // A stored run can be tried again. In a new one, the attempt to run the tool tells the model what is wrong.
    if (isResumed) throw error;
    return undefined;
  }
  if (call.status !== "pending") return undefined;
  await Promise.try(() => options.onPending?.(call)).catch((error: unknown) =>
    process.emitWarning(messageOf(error), "Countersign"),
  );
  return call;
}
