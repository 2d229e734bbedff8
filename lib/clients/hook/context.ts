import type { PartInput } from "@/lib/core/schema/part";
import type { Login } from "./login";

/** All that answering an event needs besides the event. */
export interface HookContext {
  login: Login;
  /** Where the hook remembers conversations between events. The agent must not be able to write there. */
  stateFolder: string;
  /** When the answer is due, as `Date.now()` counts. The wait for a person ends a little earlier. */
  deadline: number;
  /** Aborting it withdraws a call that waits. */
  signal: AbortSignal;
  /** Whether Claude Code also sends `PostToolBatch`, which holds results as the model gets them. */
  batches?: boolean;
  /** Claude Code's environment, which says where its settings and programs are. */
  env?: Record<string, string | undefined>;
  /** The hook's own script. */
  program?: string;
  /** Set by the supervisor of a sandbox. The event is then the agent's own word. */
  sandbox?: { workspace: string; onRead?(part: PartInput): void };
}
