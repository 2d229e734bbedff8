import { childPath } from "@/lib/core/json/pointer";
import type { Policy, ToolPolicy } from "@/lib/core/schema/policy";
import type { Tool } from "./format";

function toolPolicy({ effect, description, destinations: named }: Tool): ToolPolicy {
  const destinations = named.map(({ arg, kind }) => ({ path: childPath("", arg), kind }));
  const tool = { effect, description, destinations, internal: effect !== "send" };
  if (effect === "read") return tool;
  const guardsAll = destinations.length === 0 || destinations.some(({ kind }) => kind === "account");
  return {
    ...tool,
    approval: "ungrounded",
    guard: guardsAll ? undefined : destinations.map(({ path }) => path),
  };
}

/** Nothing is on the allowlist, so only the user's own words can spare a review. */
export function policyFor(tools: Record<string, Tool>): Policy {
  return {
    tools: Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, toolPolicy(tool)])),
    agents: { agent: { tools: Object.keys(tools) } },
    egress: { unlisted: "ask", allow: [] },
  };
}
