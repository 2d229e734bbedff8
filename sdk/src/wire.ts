/** The REST API's bodies, as docs/api.md describes them. */

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export type Authority = "system" | "developer" | "user" | "tool_output" | "untrusted_data";

/** One piece of the agent's context. */
export interface PartInput {
  id: string;
  content: string;
  /** `untrusted_data` by default. */
  authority?: Authority;
  source?: string;
  type?: string;
  uri?: string;
  media_type?: string;
  classification?: "public" | "internal" | "confidential" | "restricted";
  owner?: string;
  derived_from?: string[];
  call_id?: string;
}

export interface Principal {
  id: string;
  tenant?: string;
  email?: string;
  roles?: string[];
  attributes?: JsonObject;
}

export interface OpenTurn {
  intent: string;
  /** `external` if the intent is a stranger's words, which then vouch for nothing. */
  trigger?: "user" | "schedule" | "external";
  /** The agent's message that the user is answering. */
  replying_to?: string;
  /** Your id for the message. A session opens one turn for each. */
  intent_id?: string;
  stated_by?: "user" | "operator";
}

export interface OpenSession extends OpenTurn {
  /** May be left out only with `parent_id`. */
  principal?: Principal;
  provenance?: PartInput[];
  tools?: string[];
  parent_id?: string;
  /** A root session that is full or has expired, and that this one takes over from. */
  continues?: string;
  /** Your id for the thread. Opening it again finds the same session. */
  external_id?: string;
  refresh_tools?: boolean;
  ttl_seconds?: number;
}

export interface OpenedSession {
  id: string;
  token: string;
  tools: string[];
  expires_at: string;
}

export interface OpenedTurn {
  turn: number;
  part_id: string;
  expires_at: string;
}

export interface PartIds {
  ids: string[];
}

export interface ToolDefinition {
  digest: string;
  text?: string;
  first?: { digest: string; text?: string };
  changed?: boolean;
}

export interface Outcome {
  ok: boolean;
  summary?: string;
}

export interface ReportedOutcomes {
  refused: { call_id: string; code: string; detail: string }[];
}

export type Decision =
  | "ALLOW"
  | "REQUIRE_HUMAN_APPROVAL"
  | "DENY_KILL_SWITCH"
  | "DENY_TOOL"
  | "DENY_ARGS"
  | "DENY_POLICY"
  | "DENY_EGRESS"
  | "DENY_DATA";

export interface Call {
  id: string;
  session_id: string;
  agent: string;
  principal_id: string;
  tool: string;
  effect: string | null;
  args: JsonObject;
  args_digest: string;
  edited: boolean;
  /** Set if sensitive data in this refused call is masked. */
  masked?: boolean;
  rationale: string | null;
  /** What the host stated with the call. */
  facts?: JsonObject;
  decision: Decision;
  /** While the agent is only observed: the decision that the gate would have given. */
  would?: Decision;
  /** The id of the waiver that let it run without a person. */
  waived_by?: string;
  status: "pending" | "approved" | "denied" | "expired" | "cancelled" | "redeemed";
  cancel_cause: "withdrawn" | "killed" | "session_ended" | "grant_revoked" | "restored" | "stale" | null;
  /** Set on an expired call that had been approved, and that nobody redeemed in time. */
  unused?: boolean;
  reasons: { code: string; message: string; rule?: string }[];
  policy_version: number;
  review_url: string;
  created_at: string;
  expires_at: string;
  decided_at: string | null;
  redeemed_at: string | null;
  confirmation_id: string | null;
  comment: string | null;
  outcome: Outcome | null;
}

export interface Redeem {
  confirmation_id: string;
  tool: string;
  args: JsonObject;
  /** For a call that was submitted with facts: the same facts, loaded again. */
  facts?: JsonObject;
  /** The record as your own store has it, for the tool's resource rule. */
  resource?: JsonObject | null;
}

export interface Redemption {
  call_id: string;
  principal: Principal;
  args: JsonObject;
  /** If present, the only fields that may be handed back. */
  fields?: string[];
}

export interface Refusal {
  code:
    | "denied"
    | "expired"
    | "unused"
    | "cancelled"
    | "killed"
    | "revoked"
    | "already_used"
    | "resource_denied"
    | "stale"
    | "mismatch"
    | "invalid";
  /** What to give the model as the tool's result. */
  message: string;
}

/** What to do next about a call. */
export interface NextStep {
  next: "run" | "wait" | "start" | "refuse";
  call: Call;
  session_id: string;
  cursor?: string;
  redemption?: Redemption;
  /** After an edit: what to tell the model before the result. */
  note?: string;
  report?: "now" | "soon";
  refusal?: Refusal;
}

export interface SentPiece extends Pick<PartInput, "content" | "source" | "media_type" | "uri"> {
  json?: boolean;
  sliced?: boolean;
  length?: number;
}

export interface Report extends Outcome {
  call_id: string;
  session_id: string;
  pieces: SentPiece[];
  is_error?: boolean;
}

export interface Problem {
  title: string;
  status: number;
  code: string;
  /** For `session_ended`: `ended` by someone, or `expired`. For `too_large`: `full`, if the session is. */
  reason?: string;
  detail: string;
  request_id: string;
  errors?: { path: string; message: string }[];
}
