import { isDeepStrictEqual } from "node:util";
import { AppError } from "@/lib/core/errors";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import type { KillScope, KillSwitch, KillSwitches, SetKillSwitch } from "@/lib/core/schema/kill-switch";
import { type AdminActor, displayName } from "@/lib/server/actors/actor";
import { commit } from "@/lib/server/store/commit";
import { loadKillSwitches } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { cancelCalls, startKilling, sweepKilledCalls } from "./close-calls";
import { permittedScope, switchesFor } from "./own-agents";

function present(switches: KillSwitch[]): KillSwitches {
  return { engaged: switches.length > 0, switches };
}

export async function killSwitches(runtime: Runtime, actor: AdminActor): Promise<KillSwitches> {
  return present(await switchesFor(runtime.db.prisma, actor, (await runtime.control.fresh()).killSwitches));
}

/** `Send_Email`, typed in a hurry, must stop `send_email` rather than look engaged and stop nothing. */
function inPolicySpelling(scope: KillScope, policy: CompiledPolicy): KillScope {
  const spell = (typed: string, known: string[]): string =>
    known.includes(typed)
      ? typed
      : (known.find((name) => name.toLowerCase() === typed.toLowerCase()) ?? typed);
  if (scope.tool) return { ...scope, tool: spell(scope.tool, [...policy.tools.keys()]) };
  return scope.agent ? { ...scope, agent: spell(scope.agent, [...policy.agents.keys()]) } : scope;
}

/** Each scope is a switch of its own: releasing one leaves the others engaged. */
export async function setKillSwitch(
  runtime: Runtime,
  actor: AdminActor,
  input: SetKillSwitch,
): Promise<KillSwitches> {
  if (!input.engaged && actor.type === "person" && actor.role !== "admin") {
    throw new AppError("forbidden", "Only an admin can release a kill switch.");
  }
  const { reason } = input;
  if (!input.engaged) await sweepKilledCalls(runtime);
  // Outside the step, since every submit waits for that one.
  const typed = await permittedScope(runtime.db.prisma, actor, input.scope ?? {});
  const switches = await commit(runtime, { actor, changesControl: true }, async (step) => {
    const isEngaged = step.control.killSwitches.some((engaged) => isDeepStrictEqual(engaged.scope, typed));
    const scope = isEngaged && !input.engaged ? typed : inPolicySpelling(typed, step.control.policy);
    const scopeJson = JSON.stringify(scope);
    const resource = { type: "kill_switch", id: null };
    if (input.engaged) {
      const data = { scopeJson, reason, engagedBy: displayName(actor), engagedAt: step.now };
      const { count } = await step.tx.killSwitch.createMany({ data, skipDuplicates: true });
      if (count) step.audit({ action: "kill_switch.engaged", resource, details: { scope, reason } });
      await startKilling(step, scope);
    } else if ((await step.tx.killSwitch.deleteMany({ where: { scopeJson } })).count) {
      // Nothing that the switch stopped may outlive it.
      await cancelCalls(step, "killed", { scope });
      step.audit({ action: "kill_switch.released", resource, details: { scope, reason } });
    }
    return loadKillSwitches(step.tx);
  });
  return present(await switchesFor(runtime.db.prisma, actor, switches));
}
