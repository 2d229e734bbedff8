import { writeSync } from "node:fs";
import type { JsonObject } from "@/lib/core/schema/common";
import { Conversation } from "./conversation";
import { DEFAULT_DEADLINE, readDeadline } from "./deadline";
import { parseEvent, readToolUse, textField } from "./event";
import { gateTool, type WaitLimits } from "./gate-tool";
import { readText } from "./read-text";
import { recordPrompt, recordResult } from "./record";

/** How long a stopped hook may take to withdraw its call. */
const WITHDRAW_MS = 2000;

/** Claude Code goes ahead after every exit code but 2. */
function block(cause: unknown): void {
  try {
    const reason = cause instanceof Error ? cause.message : String(cause);
    writeSync(2, `Countersign's hook failed, so tool use is blocked. ${reason}\n`);
  } finally {
    process.exit(2);
  }
}

function deadlineIn([option, value = "", ...rest]: string[]): number {
  if (option === undefined) return DEFAULT_DEADLINE;
  if (option === "--deadline" && rest.length === 0) return readDeadline(value);
  throw new Error("Its only option is --deadline SECONDS. See `countersign hook --help`.");
}

function signalOnStop(): AbortSignal {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      stop.abort(new Error(`It was stopped by ${name}.`));
      setTimeout(block, WITHDRAW_MS, stop.signal.reason);
    });
  }
  return stop.signal;
}

/** The hook's answer. An event that it has no part in gets no opinion. */
async function handleEvent(event: JsonObject, limits: WaitLimits): Promise<JsonObject> {
  const name = textField(event, "hook_event_name");
  const conversation = new Conversation(textField(event, "session_id"));
  if (name === "PreToolUse") return gateTool(conversation, readToolUse(event), limits);
  if (name === "UserPromptSubmit") await recordPrompt(conversation, event);
  else if (name === "PostToolUse" || name === "PostToolUseFailure") await recordResult(conversation, event);
  else if ("tool_input" in event) throw new Error(`It does not answer ${JSON.stringify(name)} events.`);
  return {};
}

async function main(): Promise<void> {
  const deadline = deadlineIn(process.argv.slice(3));
  const late = `It had no answer within ${deadline} seconds.`;
  setTimeout(block, 1000 * (deadline - process.uptime()), late);
  if (process.stdin.isTTY)
    throw new Error("It reads an event from Claude Code. See `countersign hook --help`.");
  const event = parseEvent(await readText(process.stdin));
  const answer = await handleEvent(event, { deadline, signal: signalOnStop() });
  process.stdout.write(`${JSON.stringify(answer)}\n`, (error) => (error ? block(error) : process.exit(0)));
}

process.on("uncaughtException", block).on("unhandledRejection", block);
main().catch(block);
