import { CLIENT_CAPABILITIES_META_KEY } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Seat } from "./seat";

const MOST_URIS = 100;

const Listen = z.looseObject({
  id: z.union([z.string(), z.number()]),
  method: z.literal("subscriptions/listen"),
  params: z.looseObject({
    _meta: z.looseObject({ [CLIENT_CAPABILITIES_META_KEY]: z.looseObject({}) }),
    notifications: z.looseObject({ resourceSubscriptions: z.array(z.string()).min(1) }),
  }),
});
export type Listen = z.infer<typeof Listen>;

/** Whether a 2026 client asks to watch resources. The SDK serves that itself, so it is taken up on its way there. */
export function watchesResources(message: unknown): message is Listen {
  return (
    (message as Partial<Listen> | null)?.method === "subscriptions/listen" &&
    Listen.safeParse(message).success
  );
}

/** Subscribes to what the gate allows, and leaves only that in the request, so that its answer is true. */
export async function admitWatch(seat: Seat, { params }: Listen, waitMs: number): Promise<() => void> {
  const gateway = seat.gatewayFor(params._meta[CLIENT_CAPABILITIES_META_KEY]);
  await gateway.started;
  const waiter = { deadline: Date.now() + waitMs, isGone: () => false };
  const uris = params.notifications.resourceSubscriptions.slice(0, MOST_URIS);
  const stops = await Promise.all(uris.map((uri) => gateway.subscribe(uri, waiter).catch(() => undefined)));
  params.notifications.resourceSubscriptions = uris.filter((_, index) => stops[index]);
  return () => {
    for (const stop of stops) stop?.();
  };
}
