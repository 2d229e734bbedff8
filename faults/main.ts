import { randomInt } from "node:crypto";
import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { SingleBar } from "cli-progress";
import { Command, InvalidArgumentError, Option } from "commander";
import { DATABASES } from "@/bench/server";
import { check } from "./check";
import { FAULT_KINDS } from "./history";
import { report } from "./report";
import { type RunOptions, runFaults } from "./run";

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text.trim())) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}

const options = new Command("npm run faults --")
  .description("Injects faults under load, and checks the history against Countersign's promises.")
  .option("--seed <number>", "decides the faults and the parties' choices", wholeNumber, randomInt(1, 1e6))
  .option("--faults <number>", "how many faults to inject", wholeNumber, 200)
  .addOption(new Option("--database <kind>").choices(DATABASES).default("postgres"))
  .addOption(new Option("--without <kinds...>", "what to leave out").choices([...FAULT_KINDS, "deadlines"]))
  .option("--checkout <folder>", "another built checkout to put to the test")
  .parse()
  .opts<RunOptions>();

// An interrupted run still thaws and removes its database.
const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => interrupt.abort());

console.log(`Seed ${options.seed}: ${options.faults} faults on the ${options.database} database`);
const progress = new SingleBar({
  format: "{bar} {value}/{total} {duration_formatted} {kind}",
  noTTYOutput: true,
  notTTYSchedule: 15_000,
});
progress.start(options.faults, 0, { kind: "starting" });
try {
  const history = await runFaults(
    { ...options, signal: interrupt.signal, onFault: ({ kind }) => progress.increment({ kind }) },
    (aftermath) => aftermath.history(),
  ).finally(() => progress.stop());
  const violations = check(history);
  console.log(report(history, violations));
  if (violations.length > 0) {
    const file = path.join(await mkdtemp(path.join(tmpdir(), "countersign-faults-")), "history.json");
    await writeFile(file, JSON.stringify(history));
    console.log(`The history is in ${file}`);
    process.exitCode = 1;
  }
} catch (error) {
  if (!interrupt.signal.aborted) throw error;
  process.exitCode = 130;
}
