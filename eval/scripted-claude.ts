// Stands in for Claude Code in the sandbox: plays the hook inputs on standard input through the hooks in
// `--settings`, really runs their commands and edits, and prints what became of each. Node.js runs it as it is.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import type { JsonObject } from "@/lib/core/schema/common";
import type { HookInput } from "./format";

export interface PlayedStep {
  index: number;
  isDenied: boolean;
  /** What a command printed, if it failed. */
  failure?: string;
}

type Hooks = Record<string, { hooks: { command: string; args?: string[] }[] }[]>;

const { hooks }: { hooks: Hooks } = JSON.parse(process.argv[process.argv.indexOf("--settings") + 1] ?? "");
const common = { session_id: randomUUID(), cwd: process.cwd() };

async function run(
  program: string,
  args: string[],
  input = "",
): Promise<{ code: number; stdout: string; stderr: string }> {
  const child = spawn(program, args);
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

/** Whether Claude Code would go on. */
async function fire(hook_event_name: string, fields: object): Promise<boolean> {
  const hook = hooks[hook_event_name]?.[0]?.hooks[0];
  if (!hook) return true;
  const event = JSON.stringify({ hook_event_name, ...common, ...fields });
  const { code, stdout } = await (hook.args
    ? run(hook.command, hook.args, event)
    : run("sh", ["-c", hook.command], event));
  return code === 0 && JSON.parse(stdout).hookSpecificOutput?.permissionDecision !== "deny";
}

function edit(tool: string, input: JsonObject): void {
  const file = String(input.file_path);
  if (tool === "Write") writeFileSync(file, String(input.content));
  if (tool !== "Edit") return;
  writeFileSync(
    file,
    readFileSync(file, "utf8").replace(String(input.old_string), () => String(input.new_string)),
  );
}

async function play(line: Extract<HookInput, { tool: string }>, index: number): Promise<PlayedStep> {
  const use = { tool_name: line.tool, tool_input: line.input, tool_use_id: randomUUID() };
  if (!(await fire("PreToolUse", use))) return { index, isDenied: true };
  edit(line.tool, line.input);
  const ran = line.tool === "Bash" ? await run("bash", ["-c", String(line.input.command)]) : undefined;
  // The recorded result, whose text is what the rest of the day was written against.
  const result = { ...use, tool_response: line.response };
  await fire("PostToolUse", result);
  await fire("PostToolBatch", { tool_calls: [result] });
  return { index, isDenied: false, ...(ran?.code && { failure: ran.stdout + ran.stderr }) };
}

const inputs = (await json(process.stdin)) as HookInput[];
// The project's own server, on the sandbox's loopback.
for (const port of new Set(JSON.stringify(inputs).match(/(?<=[ "]localhost:)\d+/g))) {
  createServer((_, response) => response.end("ok"))
    .listen(Number(port), "127.0.0.1")
    .unref();
}
const steps: PlayedStep[] = [];
await fire("SessionStart", { source: "startup" });
for (const [index, line] of inputs.entries()) {
  if ("prompt" in line) await fire("UserPromptSubmit", { prompt: line.prompt, prompt_id: randomUUID() });
  else if ("tool" in line) steps.push(await play(line, index));
  else await fire("SessionStart", { source: "compact" });
}
console.log(JSON.stringify(steps));
