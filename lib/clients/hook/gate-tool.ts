import { randomUUID } from "node:crypto";
import { LIMITS } from "@/lib/core/limits";
import type { Call, SubmittedCall } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Redemption } from "@/lib/core/schema/confirmation";
import type { HookContext } from "./context";
import type { Conversation } from "./conversation";
import { endOfWait } from "./deadline";
import type { ToolUse } from "./event";
import type { Login } from "./login";
import { findOffLimits } from "./off-limits";
import { sendResults, sessionOf } from "./record";
import { Refused, request } from "./request";

function answer(decision: "allow" | "deny", reason: string, more: JsonObject = {}): JsonObject {
  const verdict = { permissionDecision: decision, permissionDecisionReason: reason };
  return { hookSpecificOutput: { hookEventName: "PreToolUse", ...verdict, ...more } };
}

function whyNot(call: Call): string {
  if (call.status === "pending") {
    return `This call waits for a person at ${call.review_url} and has not run. Tell the user. Once it is approved, use the tool again with exactly the same input.`;
  }
  const cause = call.cancel_cause ? ` (${call.cancel_cause})` : "";
  const state = call.status === "redeemed" ? "already used" : `${call.status}${cause}`;
  const note = call.comment ? [`The reviewer's note: ${call.comment}`] : [];
  const reasons = call.reasons.map(({ message }) => message);
  return [`Countersign did not let this call run: it is ${state}.`, ...reasons, ...note].join(" ");
}

async function decided(login: Login, submitted: Call, { deadline, signal }: HookContext): Promise<Call> {
  const end = endOfWait(deadline);
  let call = submitted;
  try {
    while (call.status === "pending" && Date.now() < end) {
      const waitMs = Math.max(0, Math.ceil(Math.min(end - Date.now(), 1000 * LIMITS.waitSeconds)));
      call = await request(login, `GET /calls/${call.id}?wait=${waitMs / 1000}`, { waitMs, signal });
    }
    signal.throwIfAborted();
    return call;
  } catch (error) {
    if (signal.aborted) await request(login, `DELETE /calls/${call.id}`);
    throw error;
  }
}

async function redeemApproved(login: Login, use: ToolUse, call: Call): Promise<JsonObject> {
  const offLimits = call.edited && findOffLimits({ ...use, input: call.args }, login.dataDir);
  if (offLimits) {
    await request(login, `DELETE /calls/${call.id}`);
    throw new Refused("off_limits", offLimits);
  }
  const body = {
    confirmation_id: call.confirmation_id,
    tool: use.tool,
    args: call.edited ? call.args : use.input,
  };
  const { args } = await request<Redemption>(login, "POST /confirmations/redeem", { body });
  if (call.decision === "ALLOW") return {};
  if (!call.edited) return answer("allow", "Approved in Countersign.");
  const additionalContext = `A reviewer edited this call. It runs with: ${JSON.stringify(args)}`;
  return answer("allow", "Edited and approved in Countersign.", { updatedInput: args, additionalContext });
}

/** Answers `PreToolUse`. Anything but a denial comes after a redemption by this very process. */
export async function gateTool(
  conversation: Conversation,
  use: ToolUse,
  context: HookContext,
): Promise<JsonObject> {
  const { login } = context;
  const offLimits = findOffLimits(use, login.dataDir);
  if (offLimits) return answer("deny", offLimits);
  const sessionId = sessionOf(conversation);
  await sendResults(login, conversation);

  const key = conversation.takeParked(use) ?? use.id;
  const body = { tool: use.tool, args: use.input, redeem: randomUUID() };
  let call: Call | undefined;
  try {
    const submitted = await request<SubmittedCall>(login, `POST /sessions/${sessionId}/calls`, { body, key });
    call = submitted.redemption ? submitted : await decided(login, submitted, context);
    if (call.status === "pending") conversation.park(use, key);
    if (!submitted.redemption && call.status !== "approved") return answer("deny", whyNot(call));
    // `allow` would skip the user's own prompt, so the gate's yes is given as no opinion.
    const verdict = submitted.redemption ? {} : await redeemApproved(login, use, call);
    conversation.noteRunning(use.id, call.id);
    return verdict;
  } catch (error) {
    if (error instanceof Refused && call) return answer("deny", error.message);
    if (error instanceof Refused && error.code === "session_ended") {
      throw new Error("This session has ended or expired. Only a prompt that the user types starts another.");
    }
    // The call may be waiting on the server, where the retry should find it.
    if (!(error instanceof Refused || context.signal.aborted)) conversation.park(use, key);
    throw error;
  }
}
