import { randomUUID } from "node:crypto";
import { LIMITS } from "@/lib/core/limits";
import type { Call, SubmittedCall } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Redemption } from "@/lib/core/schema/confirmation";
import { announce } from "./announce";
import { SESSION_ENDED, sendBacklog, sessionOf } from "./backlog";
import type { HookContext } from "./context";
import type { Conversation } from "./conversation";
import { endOfWait } from "./deadline";
import type { ToolUse } from "./event";
import { type Facts, loadFacts } from "./facts";
import type { Login } from "./login";
import { recordUnseen } from "./record";
import { Refused, request } from "./request";

/** A skill's inline shell has an event of its own, and none for its result. */
type GatedEvent = "PreToolUse" | "PreSkillShellCommand";

/** Without a decision, Claude Code's own permissions apply. */
type Verdict = {
  permissionDecision?: "allow" | "ask" | "deny";
  permissionDecisionReason?: string;
  updatedInput?: JsonObject;
  additionalContext?: string;
};

/** Their facts are a supervisor's to state, so no event may pass for one of them. */
const SUPERVISOR_TOOLS = ["network.connect", "command.outside"];

function verdict(permissionDecision: Verdict["permissionDecision"], reason: string): Verdict {
  return { permissionDecision, permissionDecisionReason: reason };
}

function refusalOf({ refused }: Facts): string {
  return `Countersign refuses tool use that touches ${refused}.`;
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

async function decided(
  login: Login,
  submitted: Call,
  { deadline, signal, sandbox }: HookContext,
): Promise<Call> {
  const end = endOfWait(deadline);
  let call = submitted;
  if (call.status === "pending") announce(call, { stderr: Boolean(sandbox) });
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

/** Whatever the policy says. The call is submitted all the same, so that the audit log has it. */
async function refuse(login: Login, sessionId: string, use: ToolUse, facts: Facts): Promise<Verdict> {
  const body = { tool: use.tool, args: use.input, facts, rationale: refusalOf(facts) };
  const call = await request<Call>(login, `POST /sessions/${sessionId}/calls`, { body, key: use.id });
  if (call.status === "pending" || call.status === "approved")
    await request(login, `DELETE /calls/${call.id}`);
  return verdict("deny", refusalOf(facts));
}

async function redeem(
  event: GatedEvent,
  use: ToolUse,
  call: Call,
  context: HookContext,
): Promise<Redemption> {
  const { login } = context;
  const withdraw = async (reason: string): Promise<never> => {
    await request(login, `DELETE /calls/${call.id}`);
    throw new Refused("withdrawn", reason);
  };
  if (call.edited) {
    if (event !== "PreToolUse") await withdraw("A skill's own command cannot be edited, so it has not run.");
    const ofEdit = await loadFacts({ ...use, input: call.args }, context);
    if (ofEdit.refused) await withdraw(refusalOf(ofEdit));
  }
  const body = {
    confirmation_id: call.confirmation_id,
    tool: use.tool,
    args: call.edited ? call.args : use.input,
    // Loaded again, so that a link which has moved meanwhile makes the approval stale.
    facts: await loadFacts(use, context),
  };
  // A key of this run's own: a replayed event must not get the same answer.
  return request(login, "POST /confirmations/redeem", { body, key: randomUUID() });
}

function letRun(call: Call, { args }: Redemption, { sensitive }: Facts): Verdict {
  if (call.decision === "ALLOW") {
    // `allow` would skip the user's own prompt, so the gate's yes is given as no opinion.
    if (!sensitive) return {};
    return verdict("ask", `This touches ${sensitive}, and Countersign's policy has no rule for that.`);
  }
  if (!call.edited) return verdict("allow", "Approved in Countersign.");
  const additionalContext = `A reviewer edited this call. It runs with: ${JSON.stringify(args)}`;
  return {
    ...verdict("allow", "Edited and approved in Countersign."),
    updatedInput: args,
    additionalContext,
  };
}

async function judge(
  event: GatedEvent,
  conversation: Conversation,
  use: ToolUse,
  context: HookContext,
): Promise<Verdict> {
  const { login } = context;
  const sessionId = sessionOf(conversation);
  const facts = await loadFacts(use, context);
  if (facts.refused) return refuse(login, sessionId, use, facts);

  const asked = { tool: use.tool, args: use.input, facts };
  const key = conversation.takeParked(asked) ?? use.id;
  const body = { ...asked, redeem: randomUUID() };
  let call: Call | undefined;
  try {
    const submitted = await request<SubmittedCall>(login, `POST /sessions/${sessionId}/calls`, { body, key });
    let { redemption } = submitted;
    if (redemption) call = submitted;
    for (let latest: Call = submitted; !call || !redemption;) {
      call = await decided(login, latest, context);
      if (call.status === "pending") conversation.park(asked, key);
      if (call.status !== "approved") return verdict("deny", whyNot(call));
      try {
        redemption = await redeem(event, use, call, context);
      } catch (error) {
        if (!(error instanceof Refused && error.code === "revoked")) throw error;
        // An approval that was taken back leaves the call waiting again.
        latest = await request<Call>(login, `GET /calls/${call.id}`);
        if (latest.decided_at === call.decided_at) throw error;
      }
    }
    const { fields } = redemption;
    if (fields && !use.tool.startsWith("mcp__")) {
      // Claude Code would pass over a result of another shape, and hand the model the whole one.
      const summary = "The policy lists `fields` for this tool, which the hook can apply to MCP tools only.";
      conversation.addToBacklog({ parts: [], outcome: { call_id: call.id, ok: false } });
      return verdict("deny", summary);
    }
    if (event === "PreToolUse") conversation.noteRunning(use.id, { callId: call.id, fields });
    return letRun(call, redemption, facts);
  } catch (error) {
    if (error instanceof Refused && call) return verdict("deny", error.message);
    if (error instanceof Refused && error.code === "session_ended") throw new Error(SESSION_ENDED);
    // The call may be waiting on the server, where the retry should find it.
    if (!(error instanceof Refused || context.signal.aborted)) conversation.park(asked, key);
    throw error;
  }
}

/** Anything but a denial comes after a redemption by this very process. */
export async function gateTool(
  event: GatedEvent,
  conversation: Conversation,
  use: ToolUse,
  context: HookContext,
): Promise<JsonObject> {
  if (SUPERVISOR_TOOLS.includes(use.tool)) throw new Error(`${use.tool} is not a tool of Claude Code.`);
  // A slash command's shell runs before its prompt is written down, so waiting would bring no proof.
  await sendBacklog(conversation, context, event === "PreToolUse" ? undefined : 0);
  if (use.transcript && !context.sandbox) await recordUnseen(conversation, use.transcript, context);
  const answer = await judge(event, conversation, use, context);
  return answer.permissionDecision ? { hookSpecificOutput: { hookEventName: event, ...answer } } : {};
}
