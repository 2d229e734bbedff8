import type { CompiledTool } from "./compiled-policy";
import { findKillSwitch } from "./kill-scope";
import type { GateInput, Refusal } from "./types";

export function checkKillSwitch(input: GateInput, tool: CompiledTool | undefined): Refusal[] {
  const { agent, principal } = input.session;
  const target = {
    agent,
    tool: input.tool,
    effect: tool?.effect,
    tenant: principal.tenant,
    principal: principal.id,
  };
  if (!findKillSwitch(input.killSwitches, target)) return [];
  const reason = { code: "kill_switch", message: "A kill switch that covers this call is engaged." };
  return [{ effect: "DENY_KILL_SWITCH", reason }];
}

export function checkTool({ policy, session }: GateInput, tool: CompiledTool | undefined): Refusal[] {
  const refuse = (code: string, message: string): Refusal[] => [
    { effect: "DENY_TOOL", reason: { code, message } },
  ];
  if (!tool) return refuse("unknown_tool", "The policy has no such tool.");
  if (!policy.agents.get(session.agent)?.has(tool.name)) {
    return refuse("tool_not_for_agent", `The policy does not give ${tool.name} to ${session.agent}.`);
  }
  if (!session.tools.has(tool.name)) {
    return refuse(
      "tool_not_in_session",
      `${tool.name} is not among the tools with which this session was opened.`,
    );
  }
  return [];
}
