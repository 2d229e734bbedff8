import pg from "pg";
import { log } from "@/lib/server/log";
import { isStartupError, StartupError } from "@/lib/shared/startup-error";
import type { Database } from "../database";
import { isUnavailable } from "../is-unavailable";
import { migrate, readMigrations } from "../migrate";
import { createPrismaClient, TRANSACTION_TIMEOUT_MS } from "../prisma-client";
import { connectionConfig, PostgresClient, STATEMENT_TIMEOUT_MS } from "./client";
import { Listener } from "./listener";

const POOL_SIZE = 10;
const RESERVED_POOL_SIZE = 2;

/** The default, pglz, takes longer over large arguments than all the rest of their submit. */
const QUICK_COMPRESSION = `SELECT set_config(name, 'lz4', false) FROM pg_settings
  WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)`;

/**
 * What the code relies on, whatever the server, the role or the URL would choose. Prisma reads and writes
 * times as UTC, and the idle limit frees the locks of a replica that froze inside a transaction.
 */
const SESSION_SETTINGS = `
  SET search_path = public;
  SET timezone = 'UTC';
  SET datestyle = 'ISO';
  SET default_transaction_isolation = 'read committed';
  SET statement_timeout = ${STATEMENT_TIMEOUT_MS};
  SET idle_in_transaction_session_timeout = ${TRANSACTION_TIMEOUT_MS};
  ${QUICK_COMPRESSION};
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'`;

function openPool(url: string, max: number): Pick<Database, "prisma" | "pool"> {
  const readOnly = new WeakSet<pg.ClientBase>();
  const pool = new pg.Pool({
    ...connectionConfig(url),
    Client: PostgresClient,
    max,
    idleTimeoutMillis: 60_000,
    async onConnect(client): Promise<void> {
      await client.query(SESSION_SETTINGS);
      const { rows } = await client.query<{ transaction_read_only: string }>("SHOW transaction_read_only");
      if (rows[0]?.transaction_read_only === "on") readOnly.add(client);
    },
  });
  // It would stay read-only after the database is writable again, or its name leads to the new primary.
  pool.on("release", (_, client) => {
    if (readOnly.has(client) && client instanceof PostgresClient) client.hangUp();
  });
  pool.on("error", (error) => log.warn({ error }, "lost an idle database connection"));
  const prisma = createPrismaClient(pool);
  return { pool, prisma };
}

export async function openPostgres(url: string): Promise<Database> {
  await withConnection(url, async (client) => migrate(client, await readMigrations()).catch(unusable));
  const { pool, prisma } = openPool(url, POOL_SIZE);
  const reserved = openPool(url, RESERVED_POOL_SIZE);
  const listener = new Listener(url);
  return {
    kind: "postgres",
    prisma,
    pool,
    reserved,
    listen: (channel, handlers) => listener.listen(channel, handlers),
    async close(): Promise<void> {
      listener.close();
      for (const connections of [{ pool, prisma }, reserved]) {
        await connections.prisma.$disconnect();
        if (!connections.pool.ending) await connections.pool.end();
      }
    },
  };
}

function adviceFor({ code, message }: NodeJS.ErrnoException): string {
  if (code === "42501") return ". Make its user the database's owner.";
  return message.includes("client password must be")
    ? ". Give the password in the URL or in PGPASSWORD."
    : "";
}

function unusable(error: NodeJS.ErrnoException): never {
  if (isStartupError(error)) throw error;
  // A refusal by every address of a host has a code and no message.
  const cause = error.message || error.code;
  throw new StartupError(`Cannot use the database at DATABASE_URL: ${cause}${adviceFor(error)}`, {
    cause: error,
  });
}

async function connect(client: PostgresClient): Promise<void> {
  await client.connect();
  const { rows } = await client.query<{ server_encoding: string }>("SHOW server_encoding");
  const encoding = rows[0]?.server_encoding;
  if (encoding !== "UTF8") throw new Error(`its encoding is ${encoding}. Create it with ENCODING 'UTF8'.`);
}

/** A connection without time-outs, since a migration or a backup takes as long as the tables are large. */
export async function withConnection<Result>(
  url: string,
  work: (client: pg.ClientBase) => Promise<Result>,
): Promise<Result> {
  const client = new PostgresClient({ ...connectionConfig(url), query_timeout: undefined });
  try {
    await connect(client).catch(unusable);
    return await work(client);
  } catch (error) {
    if (error instanceof pg.DatabaseError || isUnavailable(error)) unusable(error as Error);
    throw error;
  } finally {
    client.hangUp();
  }
}
