import type { ServerClient } from "./server-client";

type Stop = () => Promise<unknown>;

async function subscribe(client: ServerClient, uri: string): Promise<Stop> {
  if (client.getProtocolEra() === "modern")
    return (await client.listen({ resourceSubscriptions: [uri] })).close;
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
