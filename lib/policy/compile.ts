import { compileAllowlist } from "@/lib/egress/allowlist";
import type { CompiledPolicy, CompiledTool } from "@/lib/gate/compiled-policy";
import type { Policy, ToolPolicy } from "@/lib/schema/policy";
import { compileArgsSchema } from "./args-schema";

export const EMPTY_POLICY: Policy = { tools: {}, agents: {} };

export const DEFAULT_WAIT_SECONDS = 3600;
export const DEFAULT_REDEEM_SECONDS = 900;

function compileTool(name: string, tool: ToolPolicy): CompiledTool {
  let checkArgs: CompiledTool["checkArgs"] | undefined;
  return {
    ...tool,
    name,
    approval: tool.approval ?? (tool.effect === "read" ? "never" : "always"),
    destinations: tool.destinations ?? [],
    requirement: {
      group: tool.reviewers?.group ?? null,
      quorum: tool.reviewers?.quorum ?? 1,
      exclude_principal: tool.reviewers?.exclude_principal ?? false,
    },
    expires_in: tool.expires_in ?? DEFAULT_WAIT_SECONDS,
    redeem_within: tool.redeem_within ?? DEFAULT_REDEEM_SECONDS,
    // Compiled on first use, so that a new version of a large policy does not stall every replica.
    checkArgs(args) {
      if (!tool.args) return undefined;
      checkArgs ??= compileArgsSchema(tool.args);
      return checkArgs(args);
    },
  };
}

/** `document` has passed `findProblems`. */
export function compilePolicy(document: Policy, version: number): CompiledPolicy {
  return {
    version,
    document,
    tools: new Map(Object.entries(document.tools).map(([name, tool]) => [name, compileTool(name, tool)])),
    agents: new Map(Object.entries(document.agents).map(([name, agent]) => [name, new Set(agent.tools)])),
    allowlist: compileAllowlist(document.egress?.allow ?? []),
    unlisted: document.egress?.unlisted ?? "deny",
  };
}
