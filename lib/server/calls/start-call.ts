import { statusAt } from "@/lib/core/calls/life-cycle";
import { editNote, refusalOf } from "@/lib/core/calls/words-for-model";
import { fieldError, isAppError } from "@/lib/core/errors";
import type { Redemption } from "@/lib/core/schema/confirmation";
import { type NextStep, Refusal, type StartCall } from "@/lib/core/schema/thread";
import type { AppActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { sealArgs, sealFacts } from "./args";
import { findCall } from "./find-call";
import { presentWithTrace } from "./present";
import { runsUnmasked } from "./record";
import { redeemCall } from "./redeem";

export interface Standing {
  call: CallRow;
  redemption?: Redemption;
  /** Why it could not be redeemed, if the call itself does not show it. */
  refused?: Refusal["code"];
}

export async function nextStep(
  runtime: Runtime,
  actor: AppActor,
  { call: row, redemption, refused }: Standing,
): Promise<NextStep> {
  const call = await presentWithTrace(runtime, actor, row, false);
  const common = { call, session_id: call.session_id };
  if (redemption) {
    // A late trusted result could first arrive in another process's history, as untrusted.
    const canWait =
      call.effect === "read" && runtime.control.cached.policy.tools.get(call.tool)?.output !== "trusted";
    return { next: "run", ...common, redemption, note: editNote(call), report: canWait ? "soon" : "now" };
  }
  if (call.status === "pending") return { next: "wait", ...common };
  if (call.status === "approved" && !refused) return { next: "start", ...common };
  return { next: "refuse", ...common, refusal: refusalOf(call, refused) };
}

/** Redeems the call if it can be. Otherwise the call as it now stands says why not. */
export async function tryToRedeem(
  runtime: Runtime,
  actor: AppActor,
  id: string,
  input: StartCall,
): Promise<Standing> {
  const read = (): Promise<CallRow> => findCall(runtime.db.prisma, actor, id);
  const call = await read();
  const isOurs = statusAt(call, new Date()) === "approved" || call.redemptionKey === input.redeem;
  const given = runsUnmasked(call) ? input.args : undefined;
  if (!isOurs || (!given && call.argsDigest !== input.args_digest)) return { call };
  if (call.factsDigest !== null && !input.facts)
    throw fieldError("/facts", "This call was submitted with facts, so it needs them loaded again");
  const { argsJson, argsDigest } = given ? await sealArgs(runtime, given, actor.id) : call;
  try {
    const redemption = await redeemCall(runtime, {
      actor,
      tool: call.tool,
      args: given ?? JSON.parse(argsJson),
      argsJson,
      argsDigest,
      factsDigest: sealFacts(input.facts).factsDigest,
      resource: input.resource,
      idempotencyKey: input.redeem,
      claims: { call_id: id, take_backs: call.takeBacks ?? undefined },
    });
    return { call: await read(), redemption };
  } catch (error) {
    const code = Refusal.shape.code.safeParse(isAppError(error) && error.code).data;
    if (!code) throw error;
    const now = await read();
    // An approval that was taken back leaves the call waiting, or approved anew.
    return { call: now, refused: now.takeBacks === call.takeBacks && code !== "expired" ? code : undefined };
  }
}
