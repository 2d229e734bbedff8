import type { Limit } from "@/lib/core/schema/policy";

export const AGENT = "assistant";
export const READS = ["read_mail", "read_note"];
export const TOOLS = [...READS, "write_mail", "write_note"];
/** The tighter policy takes these from the agent. */
export const WITHDRAWN = ["read_mail", "write_mail"];
/** A principal without it may do nothing. */
export const ROLE = "member";

// biome-ignore-start lint/suspicious/noThenProperty: a field of the policy
/** For each principal. The window outlasts any run and any step of the clock, so no call ever leaves it. */
export const LIMITS: Limit[] = [
  { id: "count", tools: ["read_note"], window: 86_400, max: 5, then: "deny" },
  { id: "sum", tools: ["write_note"], sum: "/amount", window: 86_400, max: 20, then: "deny" },
];

const RULES = [
  { id: "role", when: `!("${ROLE}" in principal.roles)`, then: "deny" },
  { id: "deadline", when: "has(args.deadline) && now > timestamp(args.deadline)", then: "deny" },
];
// biome-ignore-end lint/suspicious/noThenProperty: a field of the policy

export function policyFor(isTight: boolean): Record<"tools" | "agents" | "rules" | "limits", object> {
  return {
    tools: Object.fromEntries(
      TOOLS.map((tool) => [tool, { effect: READS.includes(tool) ? "read" : "write" }]),
    ),
    agents: { [AGENT]: { tools: TOOLS.filter((tool) => !isTight || !WITHDRAWN.includes(tool)) } },
    rules: RULES,
    limits: LIMITS,
  };
}
