import { distinctRequirements } from "@/lib/core/gate/requirements";
import type { Requirement } from "@/lib/core/schema/call";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Family } from "@/lib/server/sessions/family";
import { grantsBehind } from "./grants";
import { type Judgement, judge, type Moment, subjectOf } from "./judge";
import { limitTotals } from "./limit-totals";
import { recordOf } from "./record";

/**
 * What the gate would say of a stored call at this moment, given the parts that were held at its submit.
 * `lock` is for a step that is about to approve it.
 */
export async function rejudge(
  at: Moment & { tx: Tx },
  family: Family,
  call: CallRow,
  { lock = false }: { lock?: boolean } = {},
): Promise<Judgement> {
  const { id, decidedAt } = call;
  const limits = at.control.policy.tools.get(call.tool)?.limits() ?? [];
  const before = decidedAt ? { id, decidedAt } : undefined;
  return judge(at, family, subjectOf(call), {
    isRepeat: recordOf(call).reasons.some((reason) => reason.code === "repeat"),
    grants: await grantsBehind(at.tx, call),
    totals: await limitTotals(at.tx, limits, call, { now: at.now, before, lock }),
  });
}

/** A newer policy or a limit can add to the approvals that a waiting call needs, and never takes any away. */
export function requirementsNow(call: CallRow, { verdict }: Judgement): Requirement[] {
  const { requirements } = recordOf(call);
  return call.status === "pending"
    ? distinctRequirements([...requirements, ...verdict.requirements])
    : requirements;
}

export function canRemember(call: CallRow, { verdict }: Judgement): boolean {
  const needsOnePerson = recordOf(call).requirements.every(({ quorum }) => quorum === 1);
  return call.status === "pending" && needsOnePerson && verdict.waivable === true;
}
