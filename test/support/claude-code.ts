import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { MockModel } from "./mock-model";

function findClaude(): string | undefined {
  const { CLAUDE_CODE_PATH, PATH = "" } = process.env;
  if (CLAUDE_CODE_PATH) return path.resolve(CLAUDE_CODE_PATH);
  return PATH.split(path.delimiter)
    .map((folder) => path.resolve(folder, "claude"))
    .find(existsSync);
}

/** The real Claude Code. Tests that need it use `test.skipIf(!CLAUDE)`. */
export const CLAUDE = findClaude();
if (!CLAUDE && process.env.TEST_SKIP_NOTHING) throw new Error("The tests with Claude Code cannot find it.");
if (!CLAUDE)
  console.warn("Skipping the tests with Claude Code: put `claude` on PATH, or set CLAUDE_CODE_PATH.");

export interface ClaudeOptions {
  /** A throwaway folder, prepared by `prepareHome`. */
  home: string;
  cwd: string;
  model: Pick<MockModel, "url">;
  args?: string[];
  /** The words before Claude Code's own, such as those of `countersign run --`. */
  prefix?: string[];
  env?: Record<string, string>;
}

export interface ClaudeRun {
  child: ChildProcessWithoutNullStreams;
  /** All that it has printed, without terminal codes. */
  output(): string;
  done: Promise<{ code: number | null; stdout: string; stderr: string }>;
}

export interface ClaudeTerminal extends ClaudeRun {
  /** Types a line and presses Enter. */
  type(line: string): Promise<void>;
  stop(): Promise<void>;
}

/** Answers the first-run questions for `project`, and saves the user's settings. */
export function prepareHome(home: string, project: string, settings: object = {}): void {
  mkdirSync(path.join(home, ".claude"), { recursive: true });
  const state = { hasCompletedOnboarding: true, projects: { [project]: { hasTrustDialogAccepted: true } } };
  writeFileSync(path.join(home, ".claude.json"), JSON.stringify(state));
  writeFileSync(path.join(home, ".claude", "settings.json"), JSON.stringify(settings));
}

/** With nothing inherited and the mock as its proxy, it aims at no other host. */
export function claudeEnvironment({ home, model, env }: ClaudeOptions): Record<string, string> {
  return {
    HOME: home,
    PATH: process.env.PATH ?? "",
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_AUTH_TOKEN: "not-a-token",
    HTTPS_PROXY: model.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_AUTOUPDATER: "1",
    ...env,
  };
}

function wordsOf({ prefix = [], args = [] }: ClaudeOptions): string[] {
  return [...prefix, CLAUDE ?? "claude", ...args];
}

function start([program = "", ...args]: string[], options: ClaudeOptions): ClaudeRun {
  const env = claudeEnvironment(options) as NodeJS.ProcessEnv;
  const child = spawn(program, args, { cwd: options.cwd, env, timeout: 120_000 });
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text));
  }
  child.stdin.on("error", () => {});
  return {
    child,
    output: () => stripVTControlCharacters(printed.stdout + printed.stderr),
    done: once(child, "close").then(([code]) => ({ code, ...printed })),
  };
}

/** `claude -p`, with the prompt on standard input. */
export function runClaude(prompt: string, options: ClaudeOptions): ClaudeRun {
  const run = start([...wordsOf(options), "-p"], options);
  run.child.stdin.end(prompt);
  return run;
}

/** Interactive Claude Code on a pseudo-terminal from util-linux's `script`, once it shows its prompt. */
export async function openClaude(options: ClaudeOptions): Promise<ClaudeTerminal> {
  const quoted = wordsOf(options).map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`);
  const command = `stty cols 120 rows 40; exec ${quoted.join(" ")}`;
  const run = start(["script", "-qfec", command, "/dev/null"], {
    ...options,
    env: { TERM: "xterm-256color", ...options.env },
  });
  const shows = async (text: string): Promise<void> => {
    while (!run.output().includes(text)) {
      if (run.child.exitCode !== null || run.child.killed) throw new Error(`It ended:\n${run.output()}`);
      await sleep(25);
    }
  };
  await shows("❯");
  return {
    ...run,
    async type(line) {
      const from = run.output().length;
      run.child.stdin.write(line);
      // An Enter that arrives with the text would count as part of a paste.
      while (run.output().length === from && run.child.exitCode === null) await sleep(25);
      await sleep(100);
      run.child.stdin.write("\r");
    },
    async stop() {
      run.child.kill();
      await run.done;
    },
  };
}
