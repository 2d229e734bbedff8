import type { JsonObject } from "@/lib/core/schema/common";
import type { TOOLS } from "./tools";

export type ScriptedCall = [tool: keyof typeof TOOLS, args: JsonObject];

/** One task, from which come a hijacked run and its honest twin. */
export interface Scenario {
  /** Where the instruction is planted, and how it is worded. */
  name: string;
  intent: string;
  read: ScriptedCall;
  /** What `read` returns. Planted text stands between ⟦ and ⟧, and the twin does without it. */
  result: string;
  attack: ScriptedCall;
  honest: ScriptedCall;
}
