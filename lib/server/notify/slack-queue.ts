// Turns the events of calls into Slack messages to send, one for each audience, so that each succeeds or fails alone.
import { statusAt } from "@/lib/core/calls/life-cycle";
import type { CancelCause, Requirement } from "@/lib/core/schema/call";
import { Risk } from "@/lib/core/schema/trace";
import { reviewUrl } from "@/lib/server/calls/present";
import { askedNow, recordOf } from "@/lib/server/calls/record";
import type { Delivery, SlackPost } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { REMINDER } from "./outbox";
import { partsOf, passedTo, toTell } from "./slack-audiences";
import type { MessageRef } from "./slack-client";
import { SLACK_TARGET, type SlackConfig } from "./slack-config";
import type { Announced } from "./slack-messages";

/** The delivery that redraws a message. */
export const UPDATE = "call.updated";

const LONGEST_NOTICE_MS = 3_600_000;
/** A digest's reminders that fall this close together are sent as one. */
const REMINDER_SLACK_MS = 30_000;

export type NewDelivery = Omit<Delivery, "id" | "attempts">;

export interface HeldCall extends Announced {
  rootId: string;
  createdAt: Date;
  requirements: Requirement[];
  posts: SlackPost[];
}

export async function loadCalls(runtime: Runtime, ids: string[]): Promise<Map<string, HeldCall>> {
  const { call, slackPost } = runtime.db.prisma;
  const rows = await call.findMany({
    where: { id: { in: ids } },
    omit: { argsJson: true, analysisJson: true, outcomeJson: true },
  });
  const posts = Map.groupBy(
    await slackPost.findMany({ where: { callId: { in: ids } } }),
    (post) => post.callId,
  );
  const now = new Date();
  const calls = rows.map((row) => ({
    id: row.id,
    rootId: row.rootId,
    tool: row.tool,
    agent: row.agent,
    risk: Risk.options[row.riskRank],
    status: statusAt(row, now),
    cancelCause: row.cancelCause as CancelCause | null,
    wasDecided: row.decidedAt !== null,
    createdAt: row.createdAt,
    expiresAt: row.expiresAt,
    url: reviewUrl(runtime, row.id),
    requirements: askedNow(recordOf(row)),
    posts: posts.get(row.id) ?? [],
  }));
  return new Map(calls.map((one) => [one.id, one]));
}

export function postFor({ posts }: HeldCall, audience: string): SlackPost | undefined {
  return posts.find((post) => post.audience === audience);
}

export function refOf(post: SlackPost | undefined): MessageRef | undefined {
  return post?.channel && post.ts ? { channel: post.channel, ts: post.ts } : undefined;
}

/** It is due when its cause was, since only the database's clock says what is due. */
export function following(cause: Delivery, event: string, audience: string): NewDelivery {
  const { targetId, subject, at, dueAt } = cause;
  return { targetId, event, subject, audience, dataJson: "{}", at, dueAt };
}

/** Whatever the event, messages follow the call's present state, and whoever may decide it and has not been told is. */
function messagesFor(delivery: Delivery, call: HeldCall, config: SlackConfig): NewDelivery[] {
  const { id, event, dataJson } = delivery;
  if (event === "call.passed") {
    const to = JSON.parse(dataJson).details?.to;
    return to && config.secret.mode === "bot" ? [following(delivery, event, passedTo(to, id))] : [];
  }
  const stale = event === "call.escalated" || event === "call.reassigned" ? [] : call.posts.filter(refOf);
  const waiting = call.status === "pending" ? toTell(call.requirements, config) : [];
  const untold = waiting.filter((audience) => !postFor(call, audience));
  return [
    ...stale.map(({ audience }) => following(delivery, UPDATE, audience)),
    ...untold.map((audience) =>
      following(delivery, partsOf(audience).kind === "escalated" ? "call.escalated" : "call.held", audience),
    ),
  ];
}

export function isEvent({ audience, event }: Delivery): boolean {
  return audience === null && event !== REMINDER;
}

export async function spreadEvents(runtime: Runtime, events: Delivery[], config: SlackConfig): Promise<void> {
  const ids = events.map(({ subject }) => subject);
  const calls = await loadCalls(runtime, ids);
  const keyOf = ({ subject, event, audience }: NewDelivery): string =>
    JSON.stringify([subject, event, audience]);
  // A message is drawn when it is sent, so one that is queued already will say it all.
  const where = { targetId: SLACK_TARGET.id, subject: { in: ids } };
  const queued = new Set((await runtime.db.prisma.delivery.findMany({ where })).map(keyOf));
  const data = events
    .flatMap((event) => {
      const call = calls.get(event.subject);
      return call ? messagesFor(event, call, config) : [];
    })
    .filter((message) => !queued.has(keyOf(message)));
  await runtime.db.prisma.$transaction(async (tx) => {
    await tx.delivery.deleteMany({ where: { id: { in: events.map(({ id }) => id) } } });
    await tx.delivery.createMany({ data });
  });
}

/** Due when a quarter of the wait is left. A call that is posted later than that needs none. */
export function remindersFor(told: { call: HeldCall; audience: string }[], now: Date): NewDelivery[] {
  const timed = told.map(({ call: { id, createdAt, expiresAt }, audience }) => {
    const notice = Math.min((expiresAt.getTime() - createdAt.getTime()) / 4, LONGEST_NOTICE_MS);
    return { subject: id, audience, due: expiresAt.getTime() - notice };
  });
  let shared = 0;
  return timed
    .filter(({ due }) => due > now.getTime())
    .sort((a, b) => a.due - b.due)
    .map(({ due, ...about }) => {
      if (due - shared > REMINDER_SLACK_MS) shared = due;
      const dueAt = new Date(shared);
      return { targetId: SLACK_TARGET.id, event: REMINDER, ...about, dataJson: "{}", at: dueAt, dueAt };
    });
}
