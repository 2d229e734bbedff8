import { PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import type { Delivery } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { dueDeliveries, REMINDER, type Sender, type SendResult } from "./outbox";
import {
  type Address,
  ANYONE,
  addressOf,
  audiencesOf,
  insteadOf,
  occasionOf,
  partsOf,
  personOf,
  withoutNames,
} from "./slack-audiences";
import { type MessageRef, type SlackClient, slackClient } from "./slack-client";
import { type SlackConfig, slackConfig } from "./slack-config";
import { type Announced, callsMessage, reminderMessage, type Scene } from "./slack-messages";
import {
  following,
  type HeldCall,
  isEvent,
  loadCalls,
  postFor,
  refOf,
  remindersFor,
  spreadEvents,
  UPDATE,
} from "./slack-queue";

/** So many calls waiting for one channel's next turn are folded into a digest. */
const DIGEST_FROM = 4;
/** Slack also limits a workspace as a whole. */
const POSTS_A_ROUND = 10;
/** Longer than any call can stay open. */
const KEEP_POSTS_MS = 32 * 24 * 3_600_000;

interface Item {
  delivery: Delivery;
  audience: string;
  call: HeldCall;
}

type Addressed = Item & { address: Address };

interface Context extends Scene {
  runtime: Runtime;
  client: SlackClient;
  config: SlackConfig;
}

function shown(call: HeldCall, named: boolean): Announced {
  return named ? call : { ...call, risk: undefined, standIn: withoutNames(call.requirements) };
}

function deliveriesOf(items: Item[]): Delivery[] {
  return items.map(({ delivery }) => delivery);
}

/** The log names no person, since a principal's address belongs to its session. */
function placeOf(address: Address): string | undefined {
  return "email" in address ? "Direct message" : address.channel || undefined;
}

function isInMessage({ call, audience }: Item, ref: MessageRef): boolean {
  const post = postFor(call, audience);
  return post?.channel === ref.channel && post.ts === ref.ts;
}

async function announce(context: Context, address: Address, waiting: Addressed[]): Promise<SendResult> {
  const { runtime, client, now } = context;
  const items = waiting.length >= DIGEST_FROM ? waiting : waiting.slice(0, 1);
  const calls = items.map((item) => ({
    ...shown(item.call, item.address.named),
    occasion: occasionOf(item.audience),
  }));
  const { failure, ref } = await client.post(address, callsMessage(calls, context));
  await runtime.db.prisma.$transaction(async (tx) => {
    if (!failure) {
      const data = items.map(({ call, audience, address: { named } }) => ({
        ...ref,
        callId: call.id,
        audience,
        named,
        postedAt: now,
      }));
      await tx.slackPost.createMany({ data, skipDuplicates: true });
      await tx.delivery.createMany({ data: remindersFor(items, now) });
    } else if ("email" in address && !failure.retry && !failure.isGeneral) {
      const data = items.map(({ delivery, audience }) =>
        following(delivery, delivery.event, insteadOf(audience)),
      );
      await tx.delivery.createMany({ data });
    }
  });
  return { deliveries: deliveriesOf(items), failure, sentTo: placeOf(address) };
}

/** In the thread of the message that announced them, if they share one. */
async function remind(context: Context, address: Address, items: Addressed[]): Promise<SendResult> {
  const ref = items[0] && refOf(postFor(items[0].call, items[0].audience));
  const thread = ref && items.every((item) => isInMessage(item, ref)) ? ref : undefined;
  const calls = new Map(
    items.map(({ call, audience, address: { named } }) => [
      call.id,
      shown(call, thread ? postFor(call, audience)?.named === true : named),
    ]),
  );
  const message = reminderMessage([...calls.values()], context);
  const { failure } = await context.client.post(thread ?? address, message, thread?.ts);
  return { deliveries: deliveriesOf(items), failure, sentTo: placeOf(address) };
}

async function redraw(context: Context, ref: MessageRef, stale: Item[]): Promise<SendResult> {
  const { runtime, client } = context;
  const posts = await runtime.db.prisma.slackPost.findMany({ where: ref, orderBy: { callId: "asc" } });
  const calls = await loadCalls(
    runtime,
    posts.map(({ callId }) => callId),
  );
  const lines = posts.flatMap(({ callId, named }) => {
    const call = calls.get(callId);
    return call ? shown(call, named) : [];
  });
  const sent = await client.update?.(ref, callsMessage(lines, context));
  return { deliveries: deliveriesOf(stale.filter((item) => isInMessage(item, ref))), failure: sent?.failure };
}

/** A call that closed before its turn is never posted, nor one that an edit has made other people's. */
function isNeeded({ delivery, call, audience }: Item, client: SlackClient): boolean {
  const post = postFor(call, audience);
  if (delivery.event === UPDATE) return Boolean(client.update && refOf(post));
  if (call.status !== "pending" || (post && delivery.event !== REMINDER)) return false;
  const { kind, name } = partsOf(audience);
  if (kind === "instead") return !postFor(call, name);
  // The messages of an earlier release were for nobody in particular.
  const isStanding = kind === "passed" || (post !== undefined && audience === ANYONE);
  return isStanding || audiencesOf(call.requirements).includes(audience);
}

async function withAddresses({ runtime, config }: Context, items: Item[]): Promise<Addressed[]> {
  const { session, user } = runtime.db.prisma;
  const rootIds = items.flatMap(({ call, audience }) => (audience === PRINCIPAL_GROUP ? call.rootId : []));
  const roots = await session.findMany({
    where: { id: { in: rootIds } },
    select: { id: true, principalJson: true },
  });
  const people = await user.findMany({
    where: { id: { in: items.flatMap(({ audience }) => personOf(audience) ?? []) } },
    select: { id: true, email: true },
  });
  const emails = new Map<string, string | undefined>([
    ...roots.map(({ id, principalJson }) => [id, JSON.parse(principalJson).email] as const),
    ...people.map(({ id, email }) => [id, email] as const),
  ]);
  return items.map((item) => {
    const { call, audience } = item;
    const email = emails.get(personOf(audience) ?? call.rootId);
    return { ...item, address: addressOf(audience, { requirements: call.requirements, email }, config) };
  });
}

function postOldest(context: Context, items: Addressed[]): Promise<SendResult>[] {
  const [oldest] = items;
  if (!oldest) return [];
  const isReminder = ({ delivery }: Item): boolean => delivery.event === REMINDER;
  const alike = items.filter((item) => isReminder(item) === isReminder(oldest));
  return [(isReminder(oldest) ? remind : announce)(context, oldest.address, alike)];
}

/** A round is one post for each channel or person and one update, which at this pace is what Slack allows. */
export const slackSender: Sender = {
  batchSize: 500,
  paceMs: 1200,
  longestBackoffMs: 60_000,
  async send(runtime, target, given, signal) {
    const config = await slackConfig(runtime, target);
    if (!config) {
      const failure = { error: "A replica runs without SLACK_BOT_TOKEN.", retry: true };
      return { results: [{ deliveries: given, failure }] };
    }
    const events = given.filter(isEvent);
    if (events.length > 0) await spreadEvents(runtime, events, config);
    const queued = events.length > 0 ? await dueDeliveries(runtime, target.id, slackSender.batchSize) : given;
    const due = queued.filter((delivery) => !isEvent(delivery));
    const client = await slackClient(runtime, config.secret, signal);
    const context = { runtime, client, config, origin: runtime.settings.url, now: new Date() };
    const calls = await loadCalls(
      runtime,
      due.map(({ subject }) => subject),
    );

    const needless: Delivery[] = [];
    const stale: Item[] = [];
    const fresh: Item[] = [];
    for (const delivery of due) {
      const call = calls.get(delivery.subject);
      const item = call && { delivery, call, audience: delivery.audience ?? ANYONE };
      if (!item || !isNeeded(item, client)) needless.push(delivery);
      else (delivery.event === UPDATE ? stale : fresh).push(item);
    }

    const byPlace = Map.groupBy(await withAddresses(context, fresh), ({ address }) =>
      "email" in address ? address.email : address.channel,
    );
    const results = [...byPlace.values()]
      .slice(0, POSTS_A_ROUND)
      .flatMap((items) => postOldest(context, items));
    const ref = stale[0] && refOf(postFor(stale[0].call, stale[0].audience));
    if (ref) results.push(redraw(context, ref, stale));
    return { results: await Promise.all(results), needless };
  },
};

export async function forgetOldPosts({ db }: Runtime): Promise<void> {
  await db.prisma.slackPost.deleteMany({ where: { postedAt: { lt: new Date(Date.now() - KEEP_POSTS_MS) } } });
}
