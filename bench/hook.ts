import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import path from "node:path";
import { CLAUDE_CODE } from "@/lib/core/policy/starters/claude-code";
import { packageRoot } from "@/lib/shared/package-root";
import { emptyFolder } from "@/test/support/database";
import { median } from "./measure";
import { type Bench, withServer } from "./server";
import { printTable } from "./table";

const WARM_UP = 10;
const ROUNDS = 41;
const CLI = path.join(packageRoot(), "dist", "countersign.js");
/** As `hook settings` writes it. */
const HOOK = [path.join(packageRoot(), "dist", "hook.cjs"), "hook", "--batches"];

/** The kinds take turns, so that a busy machine slows them alike. */
async function measure({ url, world }: Bench): Promise<void> {
  const { dataDir: home, dispose } = await emptyFolder();
  const node = async (args: string[], input = "", expected = /^/): Promise<void> => {
    const child = spawn(process.execPath, args, { env: { HOME: home, NODE_ENV: "production" } });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    child.stdin.end(input);
    const [code] = await once(child, "close");
    if (code !== 0 || !expected.test(output)) throw new Error(`Exit code ${code}: ${output}`);
  };
  const use = { tool_name: "Read", tool_input: { file_path: "README.md" }, tool_use_id: "" };
  const command = { tool_name: "Bash", tool_input: { command: "git log --oneline -10 | head -3" } };
  const tool_response = "A line of the file.\n".repeat(200);
  const hook = (hook_event_name: string, fields: object): Promise<void> => {
    const event = { hook_event_name, session_id: "bench", cwd: path.join(home, "project"), ...fields };
    return node(HOOK, JSON.stringify(event), /^\{\}\n$/);
  };
  try {
    const session = await world.openSession();
    await node([CLI, "hook", "login", "--url", url, "--principal", "bench"], world.app.key);
    await hook("UserPromptSubmit", { prompt: "Read the notes.", source: "user" });
    const kinds: Record<string, () => Promise<unknown>> = {
      "node -e 0": () => node(["-e", "0"]),
      "a bare submit": () => session.submit(use.tool_name, use.tool_input),
      PreToolUse: () => hook("PreToolUse", use),
      "PreToolUse, a command": () => hook("PreToolUse", { ...command, tool_use_id: randomUUID() }),
      PostToolUse: () => hook("PostToolUse", { ...use, tool_response }),
      PostToolBatch: () => hook("PostToolBatch", { tool_calls: [{ ...use, tool_response }] }),
    };
    const timed = Object.entries(kinds).map(([name, work]) => ({ name, work, samples: [] as number[] }));
    for (let round = -WARM_UP; round < ROUNDS; round++) {
      use.tool_use_id = randomUUID();
      for (const { work, samples } of timed) {
        const start = performance.now();
        await work();
        if (round >= 0) samples.push(performance.now() - start);
      }
    }
    const [startUp = 0, submit = 0] = timed.map(({ samples }) => median(samples));
    const rows = timed.map(({ name, samples }) => ({
      "": name,
      median: `${median(samples).toFixed(1)} ms`,
      "÷ (node + submit)": (median(samples) / (startUp + submit)).toFixed(2),
    }));
    printTable("The Claude Code hook, on allowed calls", rows);
  } finally {
    await dispose();
  }
}

export function run(): Promise<void> {
  return withServer(measure, CLAUDE_CODE.policy);
}
