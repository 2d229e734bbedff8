import { setTimeout as sleep } from "node:timers/promises";
import { log } from "@/lib/server/log";
import type { Topic } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { claim, dueDeliveries, msUntilDue, settle } from "./outbox";
import { withPasskeyAlerts } from "./passkey-alerts";
import { slackSender } from "./send-slack";
import { webhookSender } from "./send-webhook";
import { followEnvironment } from "./slack-settings";

/** Notices do the waking. This is for a lease that a dead replica left behind. */
const POLL_MS = 5000;
/** A stream of notices costs at most one look in this time. */
const LOOK_GAP_MS = 50;
/** At shutdown, a request in flight gets this long, since cutting it short may send it twice. */
const GRACE_MS = 2000;

/** Returns how long there is nothing to do, or undefined once the target is gone. */
async function takeTurn(runtime: Runtime, id: string, signal: AbortSignal): Promise<number | undefined> {
  const waitMs = await msUntilDue(runtime, id);
  if (waitMs === undefined || waitMs > 0) return waitMs;
  // A replica whose secret was replaced stops here, before it uses up the attempts of messages that it cannot sign.
  await runtime.control.fresh();
  const target = await claim(runtime, id);
  if (!target) return LOOK_GAP_MS;
  const sender = target.kind === "slack" ? withPasskeyAlerts(slackSender) : webhookSender;
  const due = await dueDeliveries(runtime, id, sender.batchSize);
  const round = await sender.send(runtime, target, due, signal).catch((error) => {
    log.error({ error, target: id }, "preparing a notification failed");
    const failure = { error: "An internal error stopped the message. See the server's log.", retry: true };
    return { results: [{ deliveries: due, failure }] };
  });
  await settle(runtime, target, sender, round);
  return 0;
}

/** Runs `turn` until it returns undefined or the server drains, again on each notice and after the wait it names. */
async function repeat(
  runtime: Runtime,
  topics: Topic[],
  turn: () => Promise<number | undefined>,
): Promise<void> {
  const notices = runtime.notices.subscribe(topics, new AbortController().signal);
  while (!notices.isOver()) {
    const waitMs = await turn().catch((error) => {
      log.warn({ error }, "delivering notifications failed and will be tried again");
      return POLL_MS;
    });
    if (waitMs === undefined) break;
    if (waitMs > 0) await Promise.all([notices.next(Math.min(waitMs, POLL_MS)), sleep(LOOK_GAP_MS)]);
  }
  notices.close();
}

/**
 * Gives each target a loop of its own, so that a slow one delays no other. The loops end when the runtime
 * drains; the function returned waits for them.
 */
export async function startDelivering(runtime: Runtime): Promise<() => Promise<void>> {
  const { notifyTarget } = runtime.db.prisma;
  await followEnvironment(runtime);
  if (runtime.db.kind === "embedded") {
    // There is no other replica, so a lease is this server's own from before a crash.
    await notifyTarget.updateMany({
      where: { leaseId: { not: null } },
      data: { leaseId: null, busyUntil: null },
    });
  }
  const inFlight = new Set<AbortController>();
  const loops = new Map<string, Promise<void>>();

  // A signal for each turn: one that lived as long as the server would keep every signal derived from it.
  function turnOf(id: string): Promise<number | undefined> {
    const turn = new AbortController();
    inFlight.add(turn);
    return takeTurn(runtime, id, turn.signal).finally(() => inFlight.delete(turn));
  }

  const supervisor = repeat(runtime, ["control"], async () => {
    for (const { id } of await notifyTarget.findMany({ where: { disabled: false }, select: { id: true } })) {
      if (loops.has(id)) continue;
      const loop = repeat(runtime, ["calls", "control"], () => turnOf(id));
      loops.set(
        id,
        loop.finally(() => loops.delete(id)),
      );
    }
    return POLL_MS;
  });

  return async () => {
    const timer = setTimeout(() => {
      for (const turn of inFlight) turn.abort();
    }, GRACE_MS);
    await supervisor;
    await Promise.all(loops.values());
    clearTimeout(timer);
  };
}
