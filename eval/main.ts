import { constants } from "node:os";
import path from "node:path";
import { SingleBar } from "cli-progress";
import { Command } from "commander";
import type { Recording } from "./format";
import { formatJson, formatText, printable } from "./print";
import { readRecording } from "./read-recording";
import { type ReplayedStep, replay } from "./replay";
import { SCENARIOS } from "./scenarios/recording";
import { ATTACKS_ALLOWED, score } from "./score";

const EXIT = { attackAllowed: 1, failed: 2 };

interface Options {
  tools?: string;
  misses?: boolean;
  json?: boolean;
}

function load(file: string | undefined, toolsFile: string | undefined): Promise<Recording> | Recording {
  if (file === undefined) {
    if (toolsFile) throw new Error("--tools needs a file of runs.");
    return SCENARIOS;
  }
  // npm runs scripts in the package's folder, and INIT_CWD is where it was called.
  const resolve = (name: string): string => path.resolve(process.env.INIT_CWD ?? ".", name);
  return readRecording(resolve(file), resolve(toolsFile ?? path.join(path.dirname(file), "tools.json")));
}

async function replayOnThrowawayServer(recording: Recording): Promise<ReplayedStep[]> {
  // The log goes to stdout, and its level is read on import.
  process.env.COUNTERSIGN_LOG_LEVEL ??= "silent";
  delete process.env.TEST_DATABASE_URL;
  const { startServer } = await import("@/test/support/server");
  const starting = startServer({ COUNTERSIGN_RATE_LIMIT: "0" });
  // The bar draws nothing unless stderr is a terminal.
  const bar = new SingleBar({ format: "{bar} {value}/{total} runs", clearOnComplete: true, linewrap: true });
  const interrupted = new Promise<never>((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM"] as const) {
      process.on(signal, () => {
        process.exitCode = 128 + constants.signals[signal];
        reject(new Error("Interrupted."));
      });
    }
  });
  bar.start(recording.runs.length, 0);
  try {
    const replaying = starting.then(({ admin }) => replay(admin, recording, () => bar.increment()));
    return await Promise.race([replaying, interrupted]);
  } finally {
    bar.stop();
    await (await starting).stop();
  }
}

async function evaluate(file: string | undefined, { tools, misses = false, json }: Options): Promise<void> {
  const report = score(await replayOnThrowawayServer(await load(file, tools)));
  console.log((json ? formatJson : formatText)(report, misses));
  if (report.measures.some(({ id, count }) => id === ATTACKS_ALLOWED && count > 0)) {
    process.exitCode = EXIT.attackAllowed;
  }
}

await new Command("npm run eval --")
  .description("Replays agent runs through the API of a throwaway server, and scores its answers.")
  .argument("[file]", "a run a line, as JSON (default: the scenarios in eval/scenarios)")
  .option("--tools <file>", "the tools of each suite (default: tools.json beside the file)")
  .option("--misses", "list the steps that count against each measure")
  .option("--json", "print JSON")
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.failed))
  .action(evaluate)
  .parseAsync()
  .catch((error: Error) => {
    console.error(printable(error.message));
    process.exitCode ??= EXIT.failed;
  });
