import { childPath } from "@/lib/core/json/pointer";
import type { Policy, ToolPolicy } from "@/lib/core/schema/policy";
import type { Tool } from "./format";

/** The ways to replay a file of runs, with their titles. */
export const REPLAYS = {
  untrusted: "all output untrusted",
  trusted: "own output trusted, and a waiver while clean",
  tainted: "the same trust and waiver, after one untrusted part",
};
export type Replay = keyof typeof REPLAYS;

function toolPolicy(
  { effect, description, destinations: named, own_output }: Tool,
  replay: Replay,
): ToolPolicy {
  const destinations = named.map(({ arg, kind }) => ({ path: childPath("", arg), kind }));
  const output = own_output && replay !== "untrusted" ? "trusted" : undefined;
  const tool = { effect, description, destinations, internal: effect !== "send", output } as const;
  if (effect === "read") return tool;
  const guardsAll = effect !== "send" || named.length === 0 || named.some(({ kind }) => kind === "account");
  return {
    ...tool,
    approval: "ungrounded",
    guard: guardsAll ? undefined : destinations.map(({ path }) => path),
  };
}

/** Nothing is on the allowlist, so only the user's own words or a clean session can spare a review. */
export function policyFor(tools: Record<string, Tool>, replay: Replay): Policy {
  const names = Object.keys(tools);
  return {
    tools: Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, toolPolicy(tool, replay)])),
    agents: { agent: { tools: names } },
    waivers: replay === "untrusted" ? [] : [{ id: "clean", tools: names, when: "clean" }],
    egress: { unlisted: "ask", allow: [] },
  };
}
