import type { PGlite } from "@electric-sql/pglite";
import { createPgConfig } from "@electric-sql/pglite/node-postgres";
import pg from "pg";
import { log } from "@/lib/log";

/** Every request queues for the one connection, so a burst needs more patience than a server's pool. */
const QUEUE_TIMEOUT_MS = 20_000;

/** A node-postgres pool over PGlite's single session, so that both stores are reached by the same code. */
export function createEmbeddedPool(pglite: PGlite): pg.Pool {
  class EmbeddedClient extends pg.Client {
    constructor() {
      const config = createPgConfig(pglite);
      const parse = config.connection.parse.bind(config.connection);
      // Prisma's adapter passes its type parsers as `types`, where PGlite expects a list of type ids.
      config.connection.parse = (query: { types?: unknown }): void =>
        parse({ ...query, types: Array.isArray(query.types) ? query.types : [] });
      super(config);
    }
  }
  const pool = new pg.Pool({
    Client: EmbeddedClient,
    max: 1,
    idleTimeoutMillis: 0,
    connectionTimeoutMillis: QUEUE_TIMEOUT_MS,
    // The session outlives a discarded client, so end what that one left open, as a server would.
    onConnect: async (client) => {
      if (pglite.isInTransaction()) await client.query("ROLLBACK");
    },
  });
  pool.on("error", (error) => log.error({ error }, "the embedded database failed"));
  return pool;
}
