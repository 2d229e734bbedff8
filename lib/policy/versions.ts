import { type AdminActor, displayName } from "@/lib/auth/actor";
import type { PolicyVersion as VersionRow } from "@/lib/db/generated/client";
import { AppError } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime";
import { invalidRequest } from "@/lib/schema/parse";
import type { Policy, PolicyVersion } from "@/lib/schema/policy";
import { commit } from "@/lib/store/commit";
import { EMPTY_POLICY } from "./compile";
import { findProblems } from "./find-problems";

function presentVersion(row: VersionRow): PolicyVersion {
  return {
    version: row.version,
    policy: JSON.parse(row.documentJson),
    author: row.author,
    created_at: row.createdAt.toISOString(),
  };
}

export async function currentPolicy(runtime: Runtime): Promise<PolicyVersion> {
  const row = await runtime.db.prisma.policyVersion.findFirst({ orderBy: { version: "desc" } });
  return row ? presentVersion(row) : { version: 0, policy: EMPTY_POLICY, author: null, created_at: null };
}

/** With `basedOn`, the save is refused if someone else has saved since that version. */
export async function savePolicy(
  runtime: Runtime,
  actor: AdminActor,
  { policy, basedOn }: { policy: Policy; basedOn?: number },
): Promise<PolicyVersion> {
  const problems = findProblems(policy);
  if (problems.length > 0) throw invalidRequest(problems);
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const current = step.control.policy.version;
    if (basedOn !== undefined && basedOn !== current) {
      throw new AppError(
        "stale_version",
        `The policy is now at version ${current}. Load it and make the change again.`,
      );
    }
    const version = current + 1;
    step.audit({ action: "policy.saved", resource: { type: "policy", id: String(version) } });
    const data = {
      version,
      documentJson: JSON.stringify(policy),
      author: displayName(actor),
      createdAt: step.now,
    };
    return presentVersion(await step.tx.policyVersion.create({ data }));
  });
}
