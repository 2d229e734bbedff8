import { setTimeout as sleep } from "node:timers/promises";
import type { ServerClient } from "./server-client";

const RELISTEN_MS = 1000;

type Stop = () => Promise<unknown>;

/** A 2026 server keeps a subscription only while its stream lasts, so one that breaks is opened again. */
async function listen(client: ServerClient, uri: string): Promise<Stop> {
  let stream = await client.listen({ resourceSubscriptions: [uri] });
  let isStopped = false;
  void (async () => {
    while ((await stream.closed) !== "local") {
      await sleep(RELISTEN_MS, undefined, { ref: false });
      if (isStopped || !client.transport) return;
      stream = await client.listen({ resourceSubscriptions: [uri] }).catch(() => stream);
      if (isStopped) await stream.close();
    }
  })();
  return () => {
    isStopped = true;
    return stream.close();
  };
}

async function subscribe(client: ServerClient, uri: string): Promise<Stop> {
  if (client.getProtocolEra() === "modern") return listen(client, uri);
  await client.subscribeResource({ uri });
  return () => client.unsubscribeResource({ uri });
}

/** The resources that are watched at one server, each once, however many clients watch it. */
export class Subscriptions {
  readonly #watched = new Map<string, { watchers: number; stop: Promise<Stop> }>();

  /** Resolves with the way to stop watching. */
  async add(client: ServerClient, uri: string): Promise<() => void> {
    const watch = this.#watched.getOrInsertComputed(uri, () => ({
      watchers: 0,
      stop: subscribe(client, uri),
    }));
    watch.watchers++;
    const release = (): void => {
      if (--watch.watchers > 0) return;
      this.#watched.delete(uri);
      watch.stop.then((stop) => stop()).catch(() => {});
    };
    await watch.stop.catch((error) => {
      release();
      throw error;
    });
    return release;
  }

  /** A server that was started again knows of none. */
  renew(client: ServerClient): void {
    for (const [uri, watch] of this.#watched) {
      watch.stop = subscribe(client, uri);
      watch.stop.catch(() => {});
    }
  }
}
