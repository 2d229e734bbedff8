import type { KnownBlock, MrkdwnElement, PlainTextElement } from "@slack/web-api";
import type { CallStatus, CancelCause } from "@/lib/core/schema/call";
import type { Risk } from "@/lib/core/schema/trace";
import type { SlackMessage } from "./slack-client";

/** All that Slack may learn of a call. The agent chooses none of it. */
export interface Announced {
  id: string;
  tool: string;
  agent: string;
  risk: Risk | undefined;
  status: CallStatus;
  cancelCause: CancelCause | null;
  wasDecided: boolean;
  expiresAt: Date;
  url: string;
  /** Shown in the place of the tool and agent, to those who may not read the call. */
  standIn?: string;
  /** Why the message comes, if not because the call was held. */
  occasion?: string;
}

export interface Scene {
  /** The console's. */
  origin: string;
  now: Date;
}

/** With these, the longest names stay well inside Slack's limits, escaped. */
const DIGEST_LINES = 15;
const NAME_LENGTH = 60;

const CANCELLED: Record<CancelCause, string> = {
  withdrawn: "Withdrawn",
  killed: "Stopped by the kill switch",
  restored: "Cancelled as a backup was restored",
  session_ended: "Cancelled as its session ended",
  grant_revoked: "Cancelled",
  stale: "Cancelled as its facts had changed",
};

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Names go only here: mrkdwn has no escape for its own marks. */
function plain(text: string): PlainTextElement {
  return { type: "plain_text", text: escaped(text), emoji: false };
}

function markup(text: string): MrkdwnElement {
  return { type: "mrkdwn", text, verbatim: true };
}

function short(name: string): string {
  const letters = [...name];
  return letters.length > NAME_LENGTH ? `${letters.slice(0, NAME_LENGTH - 1).join("")}…` : name;
}

function isWaiting(call: Announced): boolean {
  return call.status === "pending";
}

function timeLeft({ expiresAt }: Announced, now: Date): string {
  const seconds = Math.max(1, Math.round((expiresAt.getTime() - now.getTime()) / 1000));
  if (seconds < 120) return `${seconds} s left`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min left` : `${Math.round(seconds / 3600)} h left`;
}

function standing({ status, cancelCause, wasDecided, occasion }: Announced): string {
  if (status === "pending") return short(occasion ?? "Waiting for review");
  if (status === "denied") return "Denied";
  if (status === "expired") return wasDecided ? "Expired unused after approval" : "Expired";
  return status === "cancelled" ? CANCELLED[cancelCause ?? "withdrawn"] : "Approved";
}

function title(call: Announced, lead = standing(call)): string {
  return `${lead}: ${call.standIn ? short(call.standIn) : `${short(call.tool)} by ${short(call.agent)}`}`;
}

/** A link and not a button, which would need Slack to reach the console. */
function facts(call: Announced, now: Date): string {
  const risk = call.risk ? `Risk: ${call.risk === "high" ? "*high*" : call.risk} · ` : "";
  if (!isWaiting(call)) return `${risk}<${call.url}|See the call>`;
  const unix = Math.floor(call.expiresAt.getTime() / 1000);
  const until = `<!date^${unix}^{date_short_pretty} {time}|${call.expiresAt.toISOString().slice(11, 16)} UTC>`;
  return `${risk}${timeLeft(call, now)}, until ${until} · *<${call.url}|Review the call>*`;
}

function message(headline: string, rest: KnownBlock[]): SlackMessage {
  return { text: escaped(headline), blocks: [{ type: "section", text: plain(headline) }, ...rest] };
}

function single(call: Announced, now: Date, lead?: string): SlackMessage {
  return message(title(call, lead), [{ type: "section", text: markup(facts(call, now)) }]);
}

/** Those that still wait come first, and among them those of high risk. */
function digest(headline: string, calls: Announced[], { origin, now }: Scene): SlackMessage {
  const urgency = (call: Announced): number => (isWaiting(call) ? 1 + Number(call.risk === "high") : 0);
  const lines = calls
    .toSorted((a, b) => urgency(b) - urgency(a))
    .slice(0, DIGEST_LINES)
    .map(
      (call): KnownBlock => ({ type: "context", elements: [plain(title(call)), markup(facts(call, now))] }),
    );
  const more = calls.length > lines.length ? `And ${calls.length - lines.length} more. ` : "";
  const inbox: KnownBlock = { type: "section", text: markup(`${more}<${origin}/|Open the inbox>`) };
  return message(headline, [...lines, inbox]);
}

/** Drawn from the calls as they are now, for the first post and for every update. */
export function callsMessage(calls: Announced[], scene: Scene): SlackMessage {
  if (calls[0] && calls.length === 1) return single(calls[0], scene.now);
  const waiting = calls.filter(isWaiting).length;
  const headline =
    waiting === calls.length
      ? `${waiting} calls are waiting for review`
      : `${calls.length} calls were held; ${waiting || "none"} still waiting`;
  return digest(headline, calls, scene);
}

export function reminderMessage(calls: Announced[], scene: Scene): SlackMessage {
  if (calls[0] && calls.length === 1) return single(calls[0], scene.now, "Expires soon");
  return digest(`${calls.length} calls expire soon`, calls, scene);
}

export function linkedMessage(headline: string, url: string, label: string): SlackMessage {
  return message(headline, [{ type: "section", text: markup(`<${url}|${label}>`) }]);
}

export function testMessage(origin: string): SlackMessage {
  return message("This is a test from Countersign. Calls that need a person will appear here.", [
    { type: "section", text: markup(`<${origin}/|Open the inbox>`) },
  ]);
}
