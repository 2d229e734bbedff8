import { cpus } from "node:os";

const SUITES: Record<string, () => Promise<{ run(): void | Promise<void> }>> = {
  trace: () => import("./trace"),
  decision: () => import("./decision"),
  sdk: () => import("./sdk"),
  python: () => import("./python"),
  hook: () => import("./hook"),
  sandbox: () => import("./sandbox"),
  gateway: () => import("./gateway"),
  submit: () => import("./submit"),
  wake: () => import("./wake"),
  stalls: () => import("./stalls"),
  limits: () => import("./limits"),
  scale: () => import("./scale"),
  memory: () => import("./memory"),
};

/** These take many minutes or need Python, and run only when named. */
const LONG = new Set(["python", "stalls", "limits", "scale", "memory"]);

const names = process.argv.slice(2);
const unknown = names.find((name) => !Object.hasOwn(SUITES, name));
if (unknown !== undefined) {
  console.error(`There is no suite "${unknown}". The suites are: ${Object.keys(SUITES).join(", ")}.`);
  process.exit(2);
}

console.log(`Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [name, load] of Object.entries(SUITES)) {
  if (names.length === 0 ? !LONG.has(name) : names.includes(name)) await (await load()).run();
}
