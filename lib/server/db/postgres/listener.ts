import pg from "pg";
import { log } from "@/lib/server/log";
import type { Database } from "../database";
import { connectionConfig, PostgresClient } from "./client";
import { hearsNotifications, SHARED_SESSIONS } from "./pooler";
import type { Target } from "./target";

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
  /** Set while notifications are known not to arrive. */
  fault: string | undefined;

  /** `sender` is for notifications that test this connection. */
  constructor(
    private readonly target: Target,
    private readonly sender: pg.Pool,
  ) {}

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
      if (this.#client) await this.#test(this.#client);
    } catch (error) {
      if (!this.#closed) log.warn({ error }, "lost the database's notification connection");
      this.#drop();
    }
    if (this.#client) return;
    await this.#connect();
    log.info("listening to the database again");
  }

  /** A pooler's mode can be changed while this runs. */
  async #test(client: PostgresClient): Promise<void> {
    const { rows } = await client.query<{ pid: number }>("SELECT pg_backend_pid() AS pid");
    const isDirect = rows[0]?.pid === client.processID;
    // A busy pool proves nothing, and the next check finds a connection that was lost.
    const hears = isDirect || (await hearsNotifications(client, this.sender).catch(() => undefined));
    if (hears) this.fault = undefined;
    if (hears !== false) return;
    this.fault = `The database's ${SHARED_SESSIONS}`;
    log.error(this.fault);
    this.#drop();
  }

  async #connect(): Promise<PostgresClient> {
    if (this.#closed) throw new Error("The database is closed.");
    const client = new PostgresClient(connectionConfig(this.target));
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
