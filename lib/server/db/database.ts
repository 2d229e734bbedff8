import type pg from "pg";
import type { Prisma, PrismaClient } from "./generated/client";

/** The client inside a transaction. Code that only queries takes this, and so accepts the outer client too. */
export type Tx = Prisma.TransactionClient;

export interface Database {
  kind: "embedded" | "postgres";
  prisma: PrismaClient;
  /** The pool under `prisma`. The embedded database has one connection: never use either inside a transaction. */
  pool: pg.Pool;
  /** Connections that agents never use, so that the kill switch does not queue behind them. */
  reserved?: Pick<Database, "prisma" | "pool">;
  /**
   * Delivers each `pg_notify` on the channel, from any replica, until the database is closed. `onGap` runs
   * after a lost connection is back, since notifications may have been missed.
   */
  listen(channel: string, handlers: { onMessage(payload: string): void; onGap(): void }): Promise<void>;
  /** What is wrong, in words, while the database answers but notifications do not arrive. */
  fault?(): string | undefined;
  close(): Promise<void>;
}
