import { isDeepStrictEqual } from "node:util";
import { AppError } from "@/lib/core/errors";
import {
  describeMiss,
  type KillScope,
  type KillSwitch,
  type KillSwitches,
  type SetKillSwitch,
  scopedName,
} from "@/lib/core/schema/kill-switch";
import { type AdminActor, displayName } from "@/lib/server/actors/actor";
import { commit } from "@/lib/server/store/commit";
import { loadKillSwitches } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { cancelCalls, startKilling, sweepKilledCalls } from "./close-calls";
import { meantScope } from "./kill-names";
import { killReach } from "./kill-reach";
import { confined } from "./need-to-know";
import { permittedScope, switchesFor } from "./own-agents";

function present(switches: KillSwitch[]): KillSwitches {
  return { engaged: switches.length > 0, switches };
}

export async function killSwitches(runtime: Runtime, actor: AdminActor): Promise<KillSwitches> {
  return present(await switchesFor(runtime.db.prisma, actor, (await runtime.control.fresh()).killSwitches));
}

async function missWarning(
  runtime: Runtime,
  actor: AdminActor,
  scope: KillScope,
): Promise<string | undefined> {
  const named = scopedName(scope);
  if (!named) return undefined;
  const reach = await killReach(runtime, actor, named);
  return reach.name ? undefined : describeMiss(named, reach, !confined(actor));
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
  const { policy } = await runtime.control.fresh();
  const meant = await meantScope({ tx: runtime.db.prisma, actor, policy }, typed);
  const switches = await commit(runtime, { actor, changesControl: true }, async (step) => {
    const isEngaged = step.control.killSwitches.some((engaged) => isDeepStrictEqual(engaged.scope, typed));
    const scope = isEngaged && !input.engaged ? typed : meant.scope;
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
  const warning = input.engaged && !meant.isKnown ? await missWarning(runtime, actor, typed) : undefined;
  return { ...present(await switchesFor(runtime.db.prisma, actor, switches)), warning };
}
