import pg from "pg";
import { isUnavailable } from "../is-unavailable";
import type { Target } from "./target";

/** The server gives up on a statement first; the client's limit is for a server that says nothing at all. */
export const STATEMENT_TIMEOUT_MS = 3_000;
const SILENCE_TIMEOUT_MS = 3_500;

type Config = pg.ClientConfig & { target?: Target };

export function connectionConfig(target: Target): Config {
  return {
    target,
    connectionString: target.url,
    fallback_application_name: "countersign",
    connectionTimeoutMillis: SILENCE_TIMEOUT_MS,
    query_timeout: SILENCE_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/**
 * Hangs up once the server has failed to answer. A plain client would drop the ROLLBACK that follows and go
 * back to the pool inside its transaction, where the next request's writes would never be committed.
 */
export class PostgresClient extends pg.Client {
  /** The process id that the server gave at the start. A pooler makes one up. */
  declare readonly processID: number;

  constructor({ target, ...config }: Config = {}) {
    const transport = target?.current;
    super({ ...config, ssl: transport?.() });
    const onRefusal = (error: Error): void => transport && target.noteRefusal(transport, error);
    this.connection.on("error", onRefusal).on("errorMessage", onRefusal);
    this.once("connect", () => this.connection.off("error", onRefusal).off("errorMessage", onRefusal));
    // The query in flight reports the failure; an event that nobody hears would end the process.
    this.on("error", () => {});
    const query = this.query.bind(this) as (...args: unknown[]) => unknown;
    this.query = ((...args: unknown[]): unknown => {
      const result = query(...args);
      // With a callback the caller is the pool, which discards the client after any error.
      if (!(result instanceof Promise)) return result;
      return result.catch((error: unknown) => {
        if (!(error instanceof pg.DatabaseError) && isUnavailable(error)) this.hangUp();
        throw error;
      });
    }) as pg.Client["query"];
  }

  /** Closes without waiting for a goodbye, which a frozen server never says. */
  hangUp(): void {
    void this.end();
    this.connection.stream.destroy();
  }
}
