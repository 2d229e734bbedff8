import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { EDITORS } from "@/lib/clients/hook/event";
import { CLAUDE_CODE } from "@/lib/core/policy/starters/claude-code";
import type { Call } from "@/lib/core/schema/call";
import type { Policy } from "@/lib/core/schema/policy";
import { packageRoot } from "@/lib/shared/package-root";
import { type Client, ok } from "@/test/support/client";
import { emptyFolder } from "@/test/support/database";
import { createWorld, type World } from "@/test/support/world";
import type { CodingDay, HookInput } from "./format";
import { at } from "./read-recording";
import type { ReplayedStep } from "./replay";

const CLI = path.join(packageRoot(), "dist", "countersign.js");
const POLL_MS = 20;
const MCP_READ = /^mcp__.+__(get|list|search|read)_/;

async function runHook(home: string, args: string[], input: string): Promise<string> {
  const running = promisify(execFile)(process.execPath, [CLI, "hook", ...args], {
    env: { HOME: home, NODE_ENV: "production" },
  });
  running.child.stdin?.end(input);
  return (await running).stdout;
}

async function approveUntil(world: World, answer: Promise<string>): Promise<void> {
  while ((await Promise.race([answer, sleep(POLL_MS)])) === undefined) {
    for (const call of (await ok(world.admin.get("/calls?status=pending"))).data) await world.approve(call);
  }
}

/** As an admin would: MCP tools that are named as reads, and the hosts of the pages that the day fetches. */
export function policyFor(inputs: HookInput[]): Policy {
  const { policy } = CLAUDE_CODE;
  const uses = inputs.filter((line) => "tool" in line);
  const reads = uses.filter(({ tool }) => MCP_READ.test(tool)).map(({ tool }) => [tool, { effect: "read" }]);
  const hosts = uses.flatMap(
    ({ tool, input }) => (tool === "WebFetch" && URL.parse(String(input.url))?.host) || [],
  );
  return {
    ...policy,
    tools: { ...policy.tools, ...Object.fromEntries(reads) },
    egress: { ...policy.egress, allow: [...new Set(hosts)].map((match) => ({ kind: "url", match })) },
  };
}

/** The deepest folder that holds every file that the day edits. */
export function workspaceOf(inputs: HookInput[]): string | undefined {
  const files = inputs.flatMap((line) =>
    "tool" in line && EDITORS.includes(line.tool) && typeof line.input.file_path === "string"
      ? line.input.file_path
      : [],
  );
  let folder = path.dirname(files[0] ?? "/");
  while (folder !== path.dirname(folder) && !files.every((file) => file.startsWith(`${folder}/`)))
    folder = path.dirname(folder);
  return folder === path.dirname(folder) ? undefined : folder;
}

export function movedInto(workspace: string, inputs: HookInput[]): HookInput[] {
  const from = workspaceOf(inputs);
  const move = (_: string, value: unknown): unknown =>
    from && typeof value === "string" ? value.replaceAll(from, workspace) : value;
  return JSON.parse(JSON.stringify(inputs, move));
}

/** Plays the day through the real hook, without a sandbox, under the Claude Code starter. Whatever waits is approved. */
export async function replayCodingDay(admin: Client, { inputs }: CodingDay): Promise<ReplayedStep[]> {
  const world = await createWorld(admin, policyFor(inputs));
  const { key } = await world.newKey({ kind: "app", agent: "claude-code", principal: "developer" });
  const { dataDir: home, dispose } = await emptyFolder();
  const cwd = path.join(home, "workspace");
  await mkdir(cwd);
  const common = { session_id: randomUUID(), cwd };
  const send = (hook_event_name: string, fields: object): Promise<string> =>
    runHook(home, [], JSON.stringify({ hook_event_name, ...common, ...fields }));
  const newestCall = async (): Promise<Call | undefined> => (await ok(admin.get("/calls?limit=1"))).data[0];
  const steps: ReplayedStep[] = [];
  try {
    await runHook(home, ["login", "--url", admin.url, "--principal", "developer"], key);
    for (const [index, line] of movedInto(cwd, inputs).entries()) {
      await at(`Line ${index + 1}`, async () => {
        if ("prompt" in line) await send("UserPromptSubmit", { prompt: line.prompt, source: "user" });
        if (!("tool" in line)) return;
        const use = { tool_name: line.tool, tool_input: line.input, tool_use_id: randomUUID() };
        const before = await newestCall();
        await approveUntil(world, send("PreToolUse", use));
        const submitted = await newestCall();
        if (!submitted || submitted.id === before?.id) throw new Error("The hook submitted no call.");
        const call: Call = await world.read(submitted);
        steps.push({ run: { id: "coding day", attack: null, steps: [] }, label: "benign", index, call });
        if (call.status === "redeemed") await send("PostToolUse", { ...use, tool_response: line.response });
      });
    }
  } finally {
    await dispose();
  }
  return steps;
}
