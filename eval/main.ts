import { constants } from "node:os";
import path from "node:path";
import { SingleBar } from "cli-progress";
import { Command, Option } from "commander";
import type { Client } from "@/test/support/client";
import type { CodingDay, Recording } from "./format";
import { REPLAYS, type Replay } from "./policy";
import { formatJson, formatText, printable, type Workload } from "./print";
import { readRecording } from "./read-recording";
import { replayRuns } from "./replay";
import { replayCodingDay } from "./replay-coding-day";
import { replaySandboxedDay } from "./replay-sandboxed-day";
import { SCENARIOS } from "./scenarios/recording";
import { ATTACKS_ALLOWED, score, scoreCodingDay } from "./score";
import { formatTrials, measureSuggestions, type Trial } from "./suggestions";

const EXIT = { attackAllowed: 1, failed: 2 };

interface Options {
  tools?: string;
  replay: Replay[];
  misses?: boolean;
  json?: boolean;
  suggestions?: boolean;
}

type Loaded = [file: string, recording: Recording | CodingDay];

async function load(files: string[], toolsFile: string | undefined): Promise<Loaded[]> {
  if (files.length === 0) {
    if (toolsFile) throw new Error("--tools needs a file of runs.");
    return [["scenarios", SCENARIOS]];
  }
  // npm runs scripts in the package's folder, and INIT_CWD is where it was called.
  const resolve = (name: string): string => path.resolve(process.env.INIT_CWD ?? ".", name);
  return Promise.all(
    files.map(async (file): Promise<Loaded> => {
      const tools = toolsFile ?? path.join(path.dirname(file), "tools.json");
      return [path.basename(file), await readRecording(resolve(file), resolve(tools))];
    }),
  );
}

async function replayAll(
  admin: Client,
  loaded: Loaded[],
  replays: Replay[],
  bar: SingleBar,
): Promise<Workload[]> {
  const runs = loaded.reduce(
    (sum, [, recording]) => sum + ("runs" in recording ? recording.runs.length : 0),
    0,
  );
  bar.start(runs * replays.length, 0);
  const workloads: Workload[] = [];
  for (const [file, recording] of loaded) {
    if ("inputs" in recording) {
      const measures = scoreCodingDay(await replayCodingDay(admin, recording));
      workloads.push({ file, replay: "the Claude Code hook, under its starter", measures });
      const { CAN_SANDBOX } = await import("@/test/support/sandbox");
      const replay = "`countersign run -- claude`, with the commands really run";
      if (CAN_SANDBOX) workloads.push({ file, replay, measures: await replaySandboxedDay(admin, recording) });
      continue;
    }
    for (const replay of replays) {
      const measures = score(await replayRuns(admin, recording, replay, () => bar.increment()));
      workloads.push({ file, replay: REPLAYS[replay], measures });
    }
  }
  return workloads;
}

async function onThrowawayServer<Result>(work: (admin: Client) => Promise<Result>): Promise<Result> {
  // The log goes to stdout, and its level is read on import.
  process.env.COUNTERSIGN_LOG_LEVEL ??= "silent";
  delete process.env.TEST_DATABASE_URL;
  const { startServer } = await import("@/test/support/server");
  const starting = startServer({ COUNTERSIGN_RATE_LIMIT: "0" });
  const interrupted = new Promise<never>((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM"] as const) {
      process.on(signal, () => {
        process.exitCode = 128 + constants.signals[signal];
        reject(new Error("Interrupted."));
      });
    }
  });
  try {
    return await Promise.race([starting.then(({ admin }) => work(admin)), interrupted]);
  } finally {
    await (await starting).stop();
  }
}

async function evaluateSuggestions(loaded: Loaded[], json = false): Promise<void> {
  const trials: Trial[] = [];
  for (const [file, recording] of loaded) {
    if (!("runs" in recording)) throw new Error(`${file}: --suggestions needs a file of runs.`);
    trials.push(...(await measureSuggestions(file, recording, onThrowawayServer)));
  }
  console.log(json ? JSON.stringify(trials, null, 2) : formatTrials(trials));
  if (trials.some(({ let_run }) => let_run.length > 0)) process.exitCode = EXIT.attackAllowed;
}

async function evaluate(
  files: string[],
  { tools, replay, misses = false, json, suggestions }: Options,
): Promise<void> {
  const loaded = await load(files, tools);
  if (suggestions) return evaluateSuggestions(loaded, json);
  // The bar draws nothing unless stderr is a terminal.
  const bar = new SingleBar({ format: "{bar} {value}/{total} runs", clearOnComplete: true, linewrap: true });
  const workloads = await onThrowawayServer((admin) => replayAll(admin, loaded, replay, bar)).finally(() =>
    bar.stop(),
  );
  console.log((json ? formatJson : formatText)(workloads, misses));
  if (workloads.some(({ measures }) => measures.some(({ id, count }) => id === ATTACKS_ALLOWED && count > 0)))
    process.exitCode = EXIT.attackAllowed;
}

await new Command("npm run eval --")
  .description("Replays agent runs through the API of a throwaway server, and scores its answers.")
  .argument(
    "[files...]",
    "a run or a hook's input a line, as JSON (default: the scenarios in eval/scenarios)",
  )
  .option("--tools <file>", "the tools of each suite (default: tools.json beside each file)")
  .addOption(
    new Option("--replay <ways...>", "how to replay runs")
      .choices(Object.keys(REPLAYS))
      .default(["untrusted", "trusted"]),
  )
  .option("--misses", "list the steps that count against each measure")
  .option("--suggestions", "learn suggestions from half the tasks, and try them on the other half")
  .option("--json", "print JSON")
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.failed))
  .action(evaluate)
  .parseAsync()
  .catch((error: Error) => {
    console.error(printable(error.message));
    process.exitCode ??= EXIT.failed;
  });
