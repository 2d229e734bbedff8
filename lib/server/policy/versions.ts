import { findPatternSlips } from "@/lib/core/dlp/pattern-slips";
import { AppError, notFound } from "@/lib/core/errors";
import { observedAgents } from "@/lib/core/gate/observing";
import { invalidRequest } from "@/lib/core/json/parse-with";
import { compileLimit, EMPTY_POLICY } from "@/lib/core/policy/compile";
import { assertSound, findObservingProblems } from "@/lib/core/policy/find-problems";
import { loosenedPasskeyTerms } from "@/lib/core/policy/passkey-terms";
import type { Page } from "@/lib/core/schema/common";
import type { ObservedAgent, Policy, PolicyVersion, VersionSummary } from "@/lib/core/schema/policy";
import { type AdminActor, displayName } from "@/lib/server/actors/actor";
import type { PolicyVersion as VersionRow } from "@/lib/server/db/generated/client";
import { retireCounters } from "@/lib/server/limits/counters";
import { raiseAlert } from "@/lib/server/passkeys/alerts";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { summarise } from "./version-summaries";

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

export async function observedNow(runtime: Runtime): Promise<ObservedAgent[]> {
  return observedAgents((await runtime.control.fresh()).policy, new Date());
}

export async function policyVersion(runtime: Runtime, version: number): Promise<PolicyVersion> {
  const row = await runtime.db.prisma.policyVersion.findUnique({ where: { version } });
  if (!row) throw notFound("version of the policy");
  return presentVersion(row);
}

export async function listVersions(
  runtime: Runtime,
  query: { cursor?: number; limit: number },
): Promise<Page<VersionSummary>> {
  const rows = await runtime.db.prisma.policyVersion.findMany({
    where: { version: { lt: query.cursor } },
    omit: { documentJson: true },
    orderBy: { version: "desc" },
    take: query.limit,
  });
  const oldest = rows.at(-1)?.version ?? 1;
  const summaries = await summarise(runtime, rows);
  const data = rows.map(({ version, author, createdAt }, index) => ({
    version,
    author,
    created_at: createdAt.toISOString(),
    summary: summaries[index] ?? [],
  }));
  return { data, next_cursor: oldest > 1 ? String(oldest) : null };
}

/** With `basedOn`, the save is refused if someone else has saved since that version. */
export async function savePolicy(
  runtime: Runtime,
  actor: AdminActor,
  { policy, basedOn }: { policy: Policy; basedOn?: number },
): Promise<PolicyVersion> {
  assertSound(policy);
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const current = step.control.policy.version;
    if (basedOn !== undefined && basedOn !== current) {
      throw new AppError(
        "stale_version",
        `The policy is now at version ${current}. Load it and make the change again.`,
      );
    }
    const problems = findObservingProblems(policy, step.now, step.control.policy.document);
    const documentJson = JSON.stringify(policy);
    const slips = findPatternSlips(policy, step.control.policy.document).problems;
    // A roll-back brings an earlier version back as it was.
    if (slips.length > 0 && (await step.tx.policyVersion.count({ where: { documentJson } })) === 0)
      problems.push(...slips);
    if (problems.length > 0) throw invalidRequest(problems);
    const version = current + 1;
    // What open calls need, and whether they can run at all, may change with it.
    step.announce("calls");
    await retireCounters(step, (policy.limits ?? []).map(compileLimit));
    const observing = Object.entries(policy.agents).flatMap(([agent, { observe_until: until }]) =>
      until && new Date(until) > step.now ? { agent, until } : [],
    );
    step.audit({
      action: "policy.saved",
      resource: { type: "policy", id: String(version) },
      details: observing.length > 0 ? { observing } : undefined,
    });
    const loosened = loosenedPasskeyTerms(step.control.policy, policy);
    if (loosened.length > 0) {
      const event = {
        action: "passkey.loosened",
        resource: { type: "policy", id: String(version) },
        details: { loosened },
      };
      await raiseAlert(step, event, { change: "loosened", policy_version: version });
    }
    const data = {
      version,
      documentJson,
      author: displayName(actor),
      createdAt: step.now,
    };
    return presentVersion(await step.tx.policyVersion.create({ data }));
  });
}
