import { PrismaPg } from "@prisma/adapter-pg";
import type pg from "pg";
import { PrismaClient } from "./generated/client";

/** The longest that a transaction may stay open. */
export const TRANSACTION_TIMEOUT_MS = 15_000;

export function createPrismaClient(pool: pg.Pool): PrismaClient {
  return new PrismaClient({
    adapter: new PrismaPg(pool),
    errorFormat: "minimal",
    transactionOptions: {
      // Longer than the pool's own wait, so that a transaction given up on never begins later.
      maxWait: (pool.options.connectionTimeoutMillis ?? 0) + TRANSACTION_TIMEOUT_MS,
      timeout: TRANSACTION_TIMEOUT_MS,
    },
  });
}
