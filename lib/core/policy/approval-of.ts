import type { ToolPolicy } from "@/lib/core/schema/policy";

export function approvalOf(tool: ToolPolicy): NonNullable<ToolPolicy["approval"]> {
  return tool.approval ?? (tool.effect === "read" ? "never" : "always");
}
