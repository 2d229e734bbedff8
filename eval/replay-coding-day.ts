import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { CLAUDE_CODE } from "@/lib/core/policy/starters/claude-code";
import type { Call } from "@/lib/core/schema/call";
import { packageRoot } from "@/lib/shared/package-root";
import { type Client, ok } from "@/test/support/client";
import { emptyFolder } from "@/test/support/database";
import { createWorld, type World } from "@/test/support/world";
import type { CodingDay } from "./format";
import { at } from "./read-recording";
import type { ReplayedStep } from "./replay";

const CLI = path.join(packageRoot(), "dist", "countersign.js");
const POLL_MS = 20;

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

/** Plays the day through the real hook, under the Claude Code starter. Whatever waits is approved. */
export async function replayCodingDay(admin: Client, { inputs }: CodingDay): Promise<ReplayedStep[]> {
  const world = await createWorld(admin, CLAUDE_CODE.policy);
  const { key } = await world.newKey({ kind: "app", agent: "claude-code", principal: "developer" });
  const { dataDir: home, dispose } = await emptyFolder();
  const common = { session_id: randomUUID(), cwd: home };
  const send = (hook_event_name: string, fields: object): Promise<string> =>
    runHook(home, [], JSON.stringify({ hook_event_name, ...common, ...fields }));
  const newestCall = async (): Promise<Call | undefined> => (await ok(admin.get("/calls?limit=1"))).data[0];
  const steps: ReplayedStep[] = [];
  try {
    await runHook(home, ["login", "--url", admin.url, "--principal", "developer"], key);
    for (const [index, line] of inputs.entries()) {
      await at(`Line ${index + 1}`, async () => {
        if ("prompt" in line) await send("UserPromptSubmit", { prompt: line.prompt, source: "user" });
        if (!("tool" in line)) return;
        const use = { tool_name: line.tool, tool_input: line.input, tool_use_id: randomUUID() };
        const before = await newestCall();
        await approveUntil(world, send("PreToolUse", use));
        const submitted = await newestCall();
        if (!submitted || submitted.id === before?.id) return;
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
