import pg from "pg";
import { log } from "@/lib/server/log";
import { isStartupError, StartupError } from "@/lib/shared/startup-error";
import type { Database } from "../database";
import { isUnavailable } from "../is-unavailable";
import { migrate, readMigrations } from "../migrate";
import { createPrismaClient, TRANSACTION_TIMEOUT_MS } from "../prisma-client";
import { connectionConfig, PostgresClient, STATEMENT_TIMEOUT_MS } from "./client";
import { Listener } from "./listener";
import { hearsNotifications, SHARED_SESSIONS } from "./pooler";
import { Target } from "./target";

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
  -- Compiling takes longer than any of our statements runs, and a large table makes the planner ask for it.
  SET jit = off;
  ${QUICK_COMPRESSION};
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'`;

function openPool(target: Target, max: number): Pick<Database, "prisma" | "pool"> {
  const readOnly = new WeakSet<pg.ClientBase>();
  const pool = new pg.Pool({
    ...connectionConfig(target),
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
  const target = await withConnection(url, async (client, target) => {
    await requireOwnSessions(client, target).catch(unusable);
    await migrate(client, await readMigrations()).catch(unusable);
    return target;
  });
  const { pool, prisma } = openPool(target, POOL_SIZE);
  const reserved = openPool(target, RESERVED_POOL_SIZE);
  const listener = new Listener(target, pool);
  return {
    kind: "postgres",
    prisma,
    pool,
    reserved,
    listen: (channel, handlers) => listener.listen(channel, handlers),
    fault: () => listener.fault,
    async close(): Promise<void> {
      listener.close();
      for (const connections of [{ pool, prisma }, reserved]) {
        await connections.prisma.$disconnect();
        if (!connections.pool.ending) await connections.pool.end();
      }
    },
  };
}

async function requireOwnSessions(listener: pg.ClientBase, target: Target): Promise<void> {
  const sender = new PostgresClient(connectionConfig(target));
  try {
    await sender.connect();
    if (!(await hearsNotifications(listener, sender))) throw new Error(SHARED_SESSIONS);
  } finally {
    sender.hangUp();
  }
}

/** node-postgres gives this error no code. */
const NO_TLS = "The server does not support SSL connections";

/** By an error's code or, where it has none, its message. */
const ADVICE: [RegExp, string][] = [
  [/^42501$/, "Make its user the database's owner."],
  [/^25006$/, "It is read-only, or a standby: name the primary."],
  [/client password must be/, "Give the password in the URL or in PGPASSWORD."],
  [/^ERR_INVALID_URL$/, "It must look like postgresql://user:password@host:5432/database."],
  [/^URI malformed$/, "Write a % in its password as %25."],
  [
    /^Query read timeout$/,
    `If it is behind a pooler, allow ${POOL_SIZE + RESERVED_POOL_SIZE + 1} connections for each replica.`,
  ],
  [new RegExp(NO_TLS), "Turn on ssl in the server, or set sslmode=disable."],
  [/^ERR_TLS_CERT_ALTNAME_INVALID$/, "Use a host name that its certificate lists, or sslmode=verify-ca."],
  [
    /SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER|VERIFY)/,
    "Set sslrootcert to the certificate of the authority that signed the server's.",
  ],
];

function explain({ code, message, reason }: NodeJS.ErrnoException & { reason?: string }): string {
  // OpenSSL's message is a dump. A refusal by every address of a host has a code and no message.
  const cause = (reason ?? (message || String(code))).trim();
  const advice = ADVICE.find(([pattern]) => pattern.test(code ?? message));
  return advice ? `${cause.replace(/[.:]$/, "")}. ${advice[1]}` : cause;
}

function unusable(...errors: Error[]): never {
  const [cause] = errors;
  if (isStartupError(cause)) throw cause;
  const causes = [...new Set(errors.map(explain))].join("; and then: ");
  throw new StartupError(`Cannot use the database at DATABASE_URL: ${causes}`, { cause });
}

/** Tries each transport that `sslmode` allows, as libpq does, and leaves the target at the one that worked. */
async function connect(url: string): Promise<{ client: PostgresClient; target: Target }> {
  const target = new Target(url);
  const refusals: Error[] = [];
  for (const transport of target.transports) {
    target.current = transport;
    const client = new PostgresClient({ ...connectionConfig(target), query_timeout: undefined });
    try {
      await client.connect();
      return { client, target };
    } catch (error) {
      client.hangUp();
      if ((error as Error).message !== NO_TLS || target.transports.length === 1)
        refusals.push(error as Error);
    }
  }
  unusable(...refusals);
}

async function requireUtf8(client: pg.ClientBase): Promise<void> {
  const { rows } = await client.query<{ server_encoding: string }>("SHOW server_encoding");
  const encoding = rows[0]?.server_encoding;
  if (encoding !== "UTF8") throw new Error(`its encoding is ${encoding}. Create it with ENCODING 'UTF8'.`);
}

/** A connection without time-outs, since a migration or a backup takes as long as the tables are large. */
export async function withConnection<Result>(
  url: string,
  work: (client: pg.ClientBase, target: Target) => Promise<Result>,
): Promise<Result> {
  const { client, target } = await connect(url).catch(unusable);
  try {
    await requireUtf8(client).catch(unusable);
    return await work(client, target);
  } catch (error) {
    if (error instanceof pg.DatabaseError || isUnavailable(error)) unusable(error as Error);
    throw error;
  } finally {
    client.hangUp();
  }
}
