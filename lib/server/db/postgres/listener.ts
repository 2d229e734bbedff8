import pg from "pg";
import { log } from "@/lib/server/log";
import type { Database } from "../database";
import { connectionConfig, PostgresClient } from "./client";

type Handlers = Parameters<Database["listen"]>[1];

/** Between heartbeats, and between attempts to reconnect. */
const CHECK_INTERVAL_MS = 1_000;

/** One connection for every LISTEN, outside the pool, that is replaced when it stops answering. */
export class Listener {
  readonly #subscriptions: { channel: string; handlers: Handlers }[] = [];
  #client: PostgresClient | undefined;
  #work: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(private readonly url: string) {}

  listen(channel: string, handlers: Handlers): Promise<void> {
    return this.#inTurn(async () => {
      const client = this.#client ?? (await this.#connect());
      await subscribe(client, channel);
      this.#subscriptions.push({ channel, handlers });
      this.#scheduleCheck();
    });
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#drop();
  }

  #inTurn(step: () => Promise<void>): Promise<void> {
    const result = this.#work.then(step);
    this.#work = result.catch(() => this.#drop());
    return result;
  }

  #scheduleCheck(): void {
    clearTimeout(this.#timer);
    if (this.#closed) return;
    this.#timer = setTimeout(() => {
      this.#inTurn(() => this.#check())
        .catch(() => {})
        .finally(() => this.#scheduleCheck());
    }, CHECK_INTERVAL_MS).unref();
  }

  async #check(): Promise<void> {
    try {
      await this.#client?.query("SELECT 1");
    } catch (error) {
      if (!this.#closed) log.warn({ error }, "lost the database's notification connection");
      this.#drop();
    }
    if (this.#client) return;
    await this.#connect();
    log.info("listening to the database again");
  }

  async #connect(): Promise<PostgresClient> {
    if (this.#closed) throw new Error("The database is closed.");
    const client = new PostgresClient(connectionConfig(this.url));
    this.#client = client;
    client.on("notification", (message) => {
      for (const { channel, handlers } of this.#subscriptions) {
        if (channel === message.channel) handlers.onMessage(message.payload ?? "");
      }
    });
    await client.connect();
    for (const { channel } of this.#subscriptions) await subscribe(client, channel);
    for (const { handlers } of this.#subscriptions) handlers.onGap();
    return client;
  }

  #drop(): void {
    this.#client?.hangUp();
    this.#client = undefined;
  }
}

function subscribe(client: pg.Client, channel: string): Promise<unknown> {
  return client.query(`LISTEN ${pg.escapeIdentifier(channel)}`);
}
