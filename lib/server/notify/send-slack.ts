import { statusAt } from "@/lib/core/calls/life-cycle";
import type { CancelCause, Requirement } from "@/lib/core/schema/call";
import { Risk } from "@/lib/core/schema/trace";
import { reviewUrl } from "@/lib/server/calls/present";
import { recordOf } from "@/lib/server/calls/record";
import type { Delivery, SlackPost } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { REMINDER, type Sender, type SendResult } from "./outbox";
import { type MessageRef, type SlackClient, slackClient } from "./slack-client";
import { channelFor, SLACK_TARGET, slackConfig } from "./slack-config";
import { type Announced, callsMessage, reminderMessage, type Scene } from "./slack-messages";

/** So many calls waiting for one channel's next turn are folded into a digest. */
const DIGEST_FROM = 4;
const LONGEST_NOTICE_MS = 3_600_000;
/** A digest's reminders that fall this close together are sent as one. */
const REMINDER_SLACK_MS = 30_000;
/** Longer than any call can stay open. */
const KEEP_POSTS_MS = 32 * 24 * 3_600_000;

interface HeldCall extends Announced {
  createdAt: Date;
  requirements: Requirement[];
}

interface Item {
  delivery: Delivery;
  call: HeldCall;
  post: SlackPost | undefined;
}

interface Context extends Scene {
  runtime: Runtime;
  client: SlackClient;
}

async function loadCalls({ runtime, now }: Context, ids: string[]): Promise<HeldCall[]> {
  const rows = await runtime.db.prisma.call.findMany({
    where: { id: { in: ids } },
    omit: { argsJson: true, analysisJson: true, outcomeJson: true },
    orderBy: { id: "asc" },
  });
  return rows.map((row) => ({
    id: row.id,
    tool: row.tool,
    agent: row.agent,
    risk: Risk.options[row.riskRank],
    status: statusAt(row, now),
    cancelCause: row.cancelCause as CancelCause | null,
    wasDecided: row.decidedAt !== null,
    createdAt: row.createdAt,
    expiresAt: row.expiresAt,
    url: reviewUrl(runtime, row.id),
    requirements: row.status === "pending" ? recordOf(row).requirements : [],
  }));
}

function refOf(post: SlackPost | undefined): MessageRef | undefined {
  return post?.channel && post.ts ? { channel: post.channel, ts: post.ts } : undefined;
}

function isInMessage({ post }: Item, ref: MessageRef): boolean {
  return post?.channel === ref.channel && post.ts === ref.ts;
}

/** Due when a quarter of the wait is left. A call that is posted later than that needs none. */
function remindersFor(calls: HeldCall[], now: Date): Omit<Delivery, "id" | "attempts">[] {
  const timed = calls.map(({ id, createdAt, expiresAt }) => {
    const notice = Math.min((expiresAt.getTime() - createdAt.getTime()) / 4, LONGEST_NOTICE_MS);
    return { subject: id, due: expiresAt.getTime() - notice };
  });
  let shared = 0;
  return timed
    .filter(({ due }) => due > now.getTime())
    .sort((a, b) => a.due - b.due)
    .map(({ subject, due }) => {
      if (due - shared > REMINDER_SLACK_MS) shared = due;
      const dueAt = new Date(shared);
      return {
        targetId: SLACK_TARGET.id,
        event: REMINDER,
        subject,
        audience: "",
        dataJson: "{}",
        at: dueAt,
        dueAt,
      };
    });
}

async function announce(context: Context, channel: string, waiting: Item[]): Promise<SendResult> {
  const items = waiting.length >= DIGEST_FROM ? waiting : waiting.slice(0, 1);
  const calls = items.map(({ call }) => call);
  const { failure, ref } = await context.client.post(channel, callsMessage(calls, context));
  if (!failure) {
    await context.runtime.db.prisma.$transaction(async (tx) => {
      const data = calls.map(({ id }) => ({ callId: id, ...ref, postedAt: context.now }));
      await tx.slackPost.createMany({ data, skipDuplicates: true });
      await tx.delivery.createMany({ data: remindersFor(calls, context.now) });
    });
  }
  return { deliveries: items.map(({ delivery }) => delivery), failure };
}

/** In the thread of the message that announced them, if they share one. */
async function remind(context: Context, channel: string, items: Item[]): Promise<SendResult> {
  const ref = refOf(items[0]?.post);
  const thread = ref && items.every((item) => isInMessage(item, ref)) ? ref : undefined;
  const calls = items.map(({ call }) => call);
  const message = reminderMessage(calls, context);
  const { failure } = await context.client.post(thread?.channel ?? channel, message, thread?.ts);
  return { deliveries: items.map(({ delivery }) => delivery), failure };
}

async function redraw(context: Context, ref: MessageRef, closed: Item[]): Promise<SendResult> {
  const posts = await context.runtime.db.prisma.slackPost.findMany({ where: ref });
  const ids = posts.map(({ callId }) => callId);
  const sent = await context.client.update?.(ref, callsMessage(await loadCalls(context, ids), context));
  const items = closed.filter((item) => isInMessage(item, ref));
  return { deliveries: items.map(({ delivery }) => delivery), failure: sent?.failure };
}

/** Messages follow the calls' present state, so one that closed before its turn is never posted. */
function isNeeded({ delivery, call, post }: Item, client: SlackClient): boolean {
  if (delivery.event === "call.decided") return Boolean(client.update && refOf(post));
  return call.status === "pending" && (delivery.event === REMINDER || !post);
}

/** A round is one post for each channel and one update, which at this pace is what Slack allows. */
export const slackSender: Sender = {
  batchSize: 500,
  paceMs: 1200,
  longestBackoffMs: 60_000,
  async send(runtime, target, due, signal) {
    const config = await slackConfig(runtime, target);
    if (!config) {
      const failure = { error: "A replica runs without SLACK_BOT_TOKEN.", retry: true };
      return { results: [{ deliveries: due, failure }] };
    }
    const client = await slackClient(runtime, config.secret, signal);
    const context = { runtime, client, origin: runtime.settings.url, now: new Date() };
    const ids = due.map(({ subject }) => subject);
    const calls = new Map((await loadCalls(context, ids)).map((call) => [call.id, call]));
    const posted = await runtime.db.prisma.slackPost.findMany({ where: { callId: { in: ids } } });
    const posts = new Map(posted.map((post) => [post.callId, post]));

    const needless: Delivery[] = [];
    const closed: Item[] = [];
    const byChannel = new Map<string, Item[]>();
    for (const delivery of due) {
      const call = calls.get(delivery.subject);
      const item = call && { delivery, call, post: posts.get(call.id) };
      if (!item || !isNeeded(item, client)) needless.push(delivery);
      else if (delivery.event === "call.decided") closed.push(item);
      else {
        const channel = channelFor(config, item.call.requirements);
        if (!byChannel.has(channel)) byChannel.set(channel, []);
        byChannel.get(channel)?.push(item);
      }
    }

    const results = [...byChannel].map(([channel, items]) => {
      const oldest = items[0]?.delivery.event;
      const alike = items.filter(({ delivery }) => delivery.event === oldest);
      return (oldest === REMINDER ? remind : announce)(context, channel, alike);
    });
    const stale = refOf(closed[0]?.post);
    if (stale) results.push(redraw(context, stale, closed));
    return { results: await Promise.all(results), needless };
  },
};

export async function forgetOldPosts({ db }: Runtime): Promise<void> {
  await db.prisma.slackPost.deleteMany({ where: { postedAt: { lt: new Date(Date.now() - KEEP_POSTS_MS) } } });
}
