import type { AdminActor } from "@/lib/auth/actor";
import { entryKey, entryProblem } from "@/lib/egress/entry";
import { AppError } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime";
import type { EgressEntry, PolicyVersion } from "@/lib/schema/policy";
import { currentPolicy, savePolicy } from "./versions";

/** Refuses a second spelling of an entry: removing one of the two would seem to unlist the destination. */
export async function addEgressEntry(
  runtime: Runtime,
  actor: AdminActor,
  entry: EgressEntry,
): Promise<PolicyVersion> {
  const problem = entryProblem(entry);
  if (problem) throw new AppError("invalid_request", problem);
  const { policy, version } = await currentPolicy(runtime);
  const allow = policy.egress?.allow ?? [];
  const key = entryKey(entry);
  const same = allow.find((listed) => entryKey(listed) === key);
  if (same) throw new AppError("conflict", `${same.match} is already on the allowlist.`);
  const egress = { ...policy.egress, allow: [entry, ...allow] };
  return savePolicy(runtime, actor, { policy: { ...policy, egress }, basedOn: version });
}
