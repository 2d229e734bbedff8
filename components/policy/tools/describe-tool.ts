import type { Effect, ToolPolicy } from "@/lib/core/schema/policy";

type Approval = NonNullable<ToolPolicy["approval"]>;

export const EFFECTS: Record<Effect, string> = { read: "Reads", write: "Writes", send: "Sends" };

export const APPROVALS: Record<Approval, string> = {
  always: "Always asks a person",
  ungrounded: "Asks unless the user gave the values",
  never: "Runs without a person",
};
