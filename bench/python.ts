import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { median } from "./measure";
import { type Bench, onEachDatabase } from "./server";
import { printTable } from "./table";
import { makeText } from "./texts";

/** Each framework may have an environment of its own. */
const PYTHONS = {
  langgraph: process.env.PYTHON_LANGGRAPH ?? "python3",
  openai_agents: process.env.PYTHON_OPENAI_AGENTS ?? "python3",
};

/** Milliseconds for each call, by round. */
type Rounds = { bare: number; guarded: number }[];

async function measure({ url, world }: Bench, bytes: number): Promise<Record<string, string>> {
  const env = { ...process.env, COUNTERSIGN_URL: url, COUNTERSIGN_KEY: world.app.key };
  const row: Record<string, string> = {};
  for (const [adapter, python] of Object.entries(PYTHONS)) {
    const { stdout } = await promisify(execFile)(
      python,
      ["python/tests/bench_adapters.py", adapter, makeText("English prose", bytes, 1)],
      { env: { ...env, PYTHONPATH: "python/src", LANGSMITH_TRACING: "false" } },
    );
    const rounds: Rounds = JSON.parse(stdout);
    const time = (kind: keyof Rounds[number]): string => median(rounds.map((each) => each[kind])).toFixed(2);
    const ratio = median(rounds.map(({ bare, guarded }) => guarded / bare)).toFixed(2);
    row[adapter] = `${time("guarded")} / ${time("bare")} ms = ${ratio}`;
  }
  return row;
}

export async function run(): Promise<void> {
  printTable(
    "What a Python adapter adds to an allowed read, against a bare submit that carries the same result.",
    await onEachDatabase(measure),
  );
}
