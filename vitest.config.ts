import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: [{ find: /^@\//, replacement: `${import.meta.dirname}/` }] },
  test: {
    // A run against PostgreSQL repeats only the tests that touch the database.
    include: [process.env.TEST_DATABASE_URL ? "{test,lib/db}/**/*.test.ts" : "**/*.test.{ts,tsx}"],
    exclude: ["**/node_modules/**", "**/dist/**", ".next/**", "e2e/**"],
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    env: { COUNTERSIGN_LOG_LEVEL: process.env.COUNTERSIGN_LOG_LEVEL ?? "error" },
  },
});
