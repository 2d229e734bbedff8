import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { defineConfig } from "vitest/config";

/** Tests of the API's clients, which cannot tell the two databases apart. */
const CLIENT_TESTS = "test/{adapters,hook,invoice-service,leaks,mcp,policy-cli,scenarios,sdk}.test.ts";

/** A run against PostgreSQL repeats only the tests that touch the database. */
const onPostgres = Boolean(process.env.TEST_DATABASE_URL);
const folders = onPostgres ? ["test", "lib/server/db"] : ["test", "lib"];
const include = [onPostgres ? `{${folders}}/**/*.test.ts` : "**/*.test.{ts,tsx}"];
const exclude = [
  "**/node_modules/**",
  "**/dist/**",
  ".next/**",
  "e2e/**",
  ...(onPostgres ? [CLIENT_TESTS] : []),
];

/** A file that fakes a module, the clock or the environment gets a process of its own. The rest load the server once. */
const faking = folders.flatMap((folder) =>
  readdirSync(path.join(import.meta.dirname, folder), { recursive: true, encoding: "utf8" })
    .map((name) => path.join(folder, name))
    .filter((file) => file.endsWith(".test.ts"))
    .filter((file) => /\bvi\./.test(readFileSync(path.join(import.meta.dirname, file), "utf8"))),
);

export default defineConfig({
  resolve: { alias: [{ find: /^@\//, replacement: `${import.meta.dirname}/` }] },
  test: {
    projects: [
      { extends: true, test: { name: "shared", include, exclude: [...exclude, ...faking], isolate: false } },
      { extends: true, test: { name: "alone", include: faking, exclude } },
    ],
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    env: { COUNTERSIGN_LOG_LEVEL: process.env.COUNTERSIGN_LOG_LEVEL ?? "error" },
  },
});
