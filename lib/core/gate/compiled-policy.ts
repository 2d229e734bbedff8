import type { CompiledData } from "@/lib/core/dlp/data-policy";
import type { Allowlist } from "@/lib/core/egress/allowlist";
import type { ToolSet } from "@/lib/core/policy/tool-patterns";
import type { Requirement } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type {
  DestinationRule,
  Limit,
  Policy,
  ResourceVariable,
  Rule,
  RuleVariable,
  ToolPolicy,
  Waiver,
} from "@/lib/core/schema/policy";
import type { Budget } from "./budget";
import type { Condition } from "./condition";

export interface CompiledRule extends Rule {
  condition: Condition<RuleVariable>;
}

export interface CompiledWaiver extends Waiver {
  condition: Condition<RuleVariable>;
}

export interface CompiledLimit extends Limit {
  /** Names what it counts. Limits that differ only in their `max` or their consequence share one. */
  counter: string;
}

/** A tool's policy with its defaults filled in. */
export interface CompiledTool extends ToolPolicy {
  name: string;
  /** Set if the policy names it by a pattern. Its name is then the agent's own text. */
  pattern?: string;
  approval: NonNullable<ToolPolicy["approval"]>;
  destinations: DestinationRule[];
  requirement: Requirement;
  expires_in: number;
  /** What is wrong with these arguments, if anything. */
  checkArgs(args: JsonObject, budget: Budget): string | undefined;
  /** Those that name this tool or none, so that a decision never looks at another tool's. */
  rules(): CompiledRule[];
  waivers(): CompiledWaiver[];
  limits(): CompiledLimit[];
  resourceRule: Condition<ResourceVariable> | undefined;
}

/** Finds a tool by its exact name, or else by the longest pattern. */
export interface ToolTable {
  get(name: string): CompiledTool | undefined;
  has(name: string): boolean;
  /** The names and patterns as the policy has them. */
  keys(): Iterable<string>;
}

/** Maps rather than objects, so that a tool named `constructor` is as unknown as any other. */
export interface CompiledPolicy {
  version: number;
  document: Policy;
  tools: ToolTable;
  agents: ReadonlyMap<string, ToolSet>;
  /** An agent's list, in which a pattern gives way to the declared tools that it covers, so that a client lists no others. */
  offeredTo(agent: string): readonly string[];
  /** By agent, in milliseconds. The time may have passed. */
  observedUntil: ReadonlyMap<string, number>;
  limits: CompiledLimit[];
  /** Also for a tool that the policy lacks, since an observed call to one runs and so counts. */
  limitsOn(tool: string): CompiledLimit[];
  allowlist: Allowlist;
  data: CompiledData;
  unlisted: "deny" | "ask";
}
