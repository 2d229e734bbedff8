// Builds whatever is out of date: npm run build -- [client] [sdk] [cli] [console] [--webpack]
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { waitForLock } from "fs-native-extensions";
import { packageRoot } from "@/lib/shared/package-root";
import { hideBuildPath } from "./lib/hide-build-path";
import { hashInputs } from "./lib/input-hash";

interface Step {
  name: string;
  inputs: string[];
  /** Marks a special build, which also serves where the plain one is asked for. */
  variant?: string;
  /** Holds the inputs' hash too, so that deleting the folder forces a build. */
  output: string;
  run(): void | Promise<void>;
}

const root = packageRoot();
const { values, positionals } = parseArgs({
  options: { webpack: { type: "boolean" } },
  allowPositionals: true,
});
// Turbopack is quicker, but its output has symbolic links, which `npm pack` drops.
const bundler = values.webpack ? "--webpack" : "--turbopack";
const sharedInputs = [
  "lib",
  "sdk/src",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "scripts/build.ts",
];

const steps: Step[] = [
  {
    name: "client",
    inputs: ["prisma/schema.prisma", "prisma.config.ts", "package-lock.json"],
    output: "lib/server/db/generated",
    run: () => runTool("prisma/build/index.js", "generate", "--no-hints"),
  },
  { name: "sdk", inputs: ["sdk/src", "sdk/tsconfig.build.json"], output: "sdk/dist", run: compileSdk },
  { name: "cli", inputs: sharedInputs, output: "dist", run: bundleCli },
  {
    name: "console",
    inputs: [
      ...sharedInputs,
      "app",
      "components",
      "public",
      "next.config.ts",
      "postcss.config.mjs",
      "tsconfig.next.json",
      "proxy.ts",
    ],
    variant: values.webpack ? bundler : "",
    output: ".next",
    run: buildConsole,
  },
];

function runTool(script: string, ...args: string[]): void {
  const { status } = spawnSync(process.execPath, [path.join(root, "node_modules", script), ...args], {
    cwd: root,
    stdio: "inherit",
    // Neither Next nor Prisma reports home.
    env: { ...process.env, NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1" },
  });
  if (status !== 0) process.exit(status ?? 1);
}

function compileSdk(): void {
  rmSync(path.join(root, "sdk", "dist"), { recursive: true, force: true });
  runTool("typescript/bin/tsc", "--project", "sdk/tsconfig.build.json");
}

function buildConsole(): void {
  runTool("next/dist/bin/next", "build", bundler);
  if (bundler === "--webpack") hideBuildPath(root);
}

async function bundleCli(): Promise<void> {
  const { build } = await import("esbuild");
  rmSync(path.join(root, "dist"), { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: {
      countersign: "lib/cli/entry.ts",
      "database-worker": "lib/server/db/embedded/worker.ts",
      "task-worker": "lib/server/tasks/worker.ts",
    },
    outdir: "dist",
    bundle: true,
    splitting: true,
    packages: "external",
    format: "esm",
    platform: "node",
    target: "node26",
  });
  // One CommonJS file with its dependencies inside starts the quickest.
  await build({
    absWorkingDir: root,
    entryPoints: {
      hook: "lib/clients/hook/main.ts",
      run: "lib/clients/sandbox/main.ts",
      outside: "lib/clients/sandbox/outside/main.ts",
    },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '"use strict";const bundleUrl=require("node:url").pathToFileURL(__filename).href;' },
    minify: true,
    supported: { "dynamic-import": false },
    bundle: true,
    platform: "node",
    target: "node26",
  });
}

/** Servers that are started together from one checkout must not build over each other. Exit releases it. */
async function waitForOtherBuilds(): Promise<void> {
  const cache = path.join(root, "node_modules", ".cache", "countersign");
  mkdirSync(cache, { recursive: true });
  await waitForLock(openSync(path.join(cache, "build.lock"), "w"));
}

const unknown = positionals.find((name) => !steps.some((step) => step.name === name));
if (unknown) {
  console.error(`There is no step "${unknown}". The steps are ${steps.map((step) => step.name).join(", ")}.`);
  process.exit(1);
}

await waitForOtherBuilds();
for (const step of steps) {
  if (positionals.length > 0 && !positionals.includes(step.name)) continue;
  const stamp = path.join(root, step.output, ".inputs");
  const hash = hashInputs(root, step.inputs) + (step.variant ?? "");
  if (existsSync(stamp) && readFileSync(stamp, "utf8").startsWith(hash)) continue;
  console.log(`Building ${step.output}`);
  rmSync(stamp, { force: true });
  await step.run();
  writeFileSync(stamp, hash);
}
