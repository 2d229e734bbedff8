import type { JsonObject } from "@/lib/core/schema/common";
import type { Principal } from "@/lib/core/schema/session";
import { payForArgs } from "./reading-costs";
import { toCel } from "./to-cel";
import type { Material } from "./types";
import { principalVariable } from "./variables";

export interface Access {
  tool: string;
  agent: string;
  principal: Principal;
  /** What the executor has just loaded from its own records; nothing if there is no such thing. */
  resource: JsonObject | null | undefined;
}

/** A missing resource, someone else's and a rule that errors all give the same no. */
export function mayAccess(material: Material, access: Access): boolean {
  const { policy, args, budget } = material;
  const { agent, principal, resource } = access;
  const tool = policy.tools.get(access.tool);
  if (!tool) return false;
  if (!tool.resourceRule) return true;
  if (!resource) return false;
  payForArgs(material);
  const result = tool.resourceRule(
    {
      resource: () => toCel(resource),
      principal: () => principalVariable(principal),
      args: () => toCel(args),
      agent: () => agent,
      tool: () => tool.name,
    },
    budget,
  );
  return result === true;
}
