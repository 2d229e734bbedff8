import { repeatKey } from "@/lib/core/gate/grounding";
import type { History } from "@/lib/core/gate/types";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Tx } from "@/lib/server/db/database";
import type { Family } from "@/lib/server/sessions/family";
import type { Step } from "@/lib/server/store/commit";
import { usableGrants } from "./grants";
import { limitTotals } from "./limit-totals";

interface Attempt {
  sessionId: string;
  tool: string;
  args: JsonObject;
}

async function isKnown(tx: Tx, where: { rootId: string; turn: number; key: string }): Promise<boolean> {
  return (await tx.guardedCall.count({ where })) > 0;
}

/** What earlier calls mean for this one. Its limits stay locked until the step ends. */
export async function readHistory(step: Step, family: Family, attempt: Attempt): Promise<History> {
  const tool = step.control.policy.tools.get(attempt.tool);
  const { id: rootId, turn } = family.root;
  const guarded = tool?.approval === "ungrounded" && { rootId, turn, key: repeatKey(tool, attempt.args) };
  const isRepeat = guarded && (await isKnown(step.tx, guarded));
  const grants = family.sessions.get(attempt.sessionId)?.hasGrants ? await usableGrants(step, attempt) : [];
  const totals = await limitTotals(step.tx, tool?.limits() ?? [], family.root, { now: step.now, lock: true });
  return { isRepeat, grants, totals };
}
