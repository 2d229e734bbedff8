import { defineConfig } from "vitest/config";

/** Tests of the API's clients, which cannot tell the two databases apart. */
const CLIENT_TESTS = "test/{adapters,hook,invoice-service,leaks,mcp,policy-cli,scenarios,sdk}.test.ts";

export default defineConfig({
  resolve: { alias: [{ find: /^@\//, replacement: `${import.meta.dirname}/` }] },
  test: {
    // A run against PostgreSQL repeats only the tests that touch the database.
    include: [process.env.TEST_DATABASE_URL ? "{test,lib/db}/**/*.test.ts" : "**/*.test.{ts,tsx}"],
    exclude: [
      "**/node_modules/**",
      "**/dist/**",
      ".next/**",
      "e2e/**",
      ...(process.env.TEST_DATABASE_URL ? [CLIENT_TESTS] : []),
    ],
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    env: { COUNTERSIGN_LOG_LEVEL: process.env.COUNTERSIGN_LOG_LEVEL ?? "error" },
  },
});
