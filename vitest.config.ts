import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { defineConfig } from "vitest/config";
import { QUICK_START } from "./test/support/node-flags.js";

/** Tests of the API's clients, which cannot tell the two databases apart. */
const CLIENT_TEST =
  /^test\/(adapters|adapter-[a-z-]+|hook|invoice-service|leaks|mcp|policy-cli|scenarios|sdk)\.test\.ts$/;

const root = import.meta.dirname;
const files = readdirSync(root, { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$|dist$|e2e$)/.test(entry.name))
  .flatMap(({ name: folder }) =>
    readdirSync(path.join(root, folder), { recursive: true, encoding: "utf8" }).map(
      (name) => `${folder}/${name.replaceAll(path.sep, "/")}`,
    ),
  )
  .filter((file) => /\.test\.tsx?$/.test(file) && !file.includes("/node_modules/"));

const mentions = (file: string, words: RegExp): boolean =>
  words.test(readFileSync(path.join(root, file), "utf8"));

/**
 * The promises, the storage layer, and any file that runs a whole server, asks which database it is on, or has a
 * line that starts with "// Runs on both databases". A line that starts with "// Runs on one database" overrules that.
 */
const needsBoth = (file: string): boolean =>
  !mentions(file, /^\/\/ Runs on one database/m) &&
  (/^(test\/promises|lib\/server\/db)\//.test(file) ||
    mentions(file, /^\/\/ Runs on both databases|spawnServer|ON_POSTGRES|TEST_DATABASE_URL/m));

/** `npm test` runs every file. CI leaves to PostgreSQL, where requests really race, those that need only one. */
function isChosen(file: string): boolean {
  const suitsPostgres = !CLIENT_TEST.test(file) && (file.startsWith("test/") || needsBoth(file));
  if (process.env.TEST_DATABASE_URL) return suitsPostgres;
  return !process.env.TEST_SPLIT_DATABASES || !suitsPostgres || needsBoth(file);
}

/** A file that fakes a module, or what a module reads as it loads, gets its own process. The rest load the server once. */
const fakesModule = (file: string): boolean =>
  mentions(file, /\bvi\.(mock|doMock|resetModules)\(|^vi\.stub/m);

const chosen = files.filter(isChosen);

export default defineConfig({
  resolve: { alias: [{ find: /^@\//, replacement: `${root}/` }] },
  test: {
    projects: [
      {
        extends: true,
        test: { name: "shared", include: chosen.filter((file) => !fakesModule(file)), isolate: false },
      },
      { extends: true, test: { name: "alone", include: chosen.filter(fakesModule) } },
    ],
    setupFiles: "test/support/undo-fakes.ts",
    execArgv: QUICK_START,
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    env: { COUNTERSIGN_LOG_LEVEL: process.env.COUNTERSIGN_LOG_LEVEL ?? "error" },
  },
});
