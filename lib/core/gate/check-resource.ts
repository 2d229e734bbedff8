import type { JsonObject } from "@/lib/core/schema/common";
import type { Principal } from "@/lib/core/schema/session";
import type { CompiledTool } from "./compiled-policy";
import { toCel } from "./condition";
import { principalVariable } from "./variables";

interface Access {
  agent: string;
  principal: Principal;
  args: JsonObject;
  /** What the executor has just loaded from its own records; nothing if there is no such thing. */
  resource: JsonObject | null | undefined;
}

/** A missing resource, someone else's and a rule that errors all give the same no. */
export function mayAccess(tool: CompiledTool, { agent, principal, args, resource }: Access): boolean {
  if (!tool.resourceRule) return true;
  if (!resource) return false;
  const result = tool.resourceRule({
    resource: () => toCel(resource),
    principal: () => principalVariable(principal),
    args: () => toCel(args),
    agent: () => agent,
    tool: () => tool.name,
  });
  return result === true;
}
