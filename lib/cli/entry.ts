#!/usr/bin/env node
import { createRequire } from "node:module";

const [command, subcommand = ""] = process.argv.slice(2);

// The hook runs before and after every tool call, so it is one file of its own and loads nothing else.
if (command === "hook" && !["login", "settings", "help", "--help", "-h"].includes(subcommand)) {
  try {
    createRequire(import.meta.url)("./hook.cjs");
  } catch (error) {
    console.error(`Countersign's hook did not load, so tool use is blocked: ${error}`);
    process.exit(2);
  }
} else if ((command === "run" || command === "outside") && !["--help", "-h"].includes(subcommand)) {
  createRequire(import.meta.url)(`./${command}.cjs`);
} else {
  await import("./main");
}
