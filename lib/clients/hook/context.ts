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
  /** Set by the supervisor of a sandbox. The event is then the agent's own word. */
  sandbox?: { workspace: string };
}
