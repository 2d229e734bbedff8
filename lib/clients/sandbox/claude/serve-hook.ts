import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { readDeadline } from "@/lib/clients/hook/deadline";
import { isObject, parseEvent } from "@/lib/clients/hook/event";
import { STATE_FOLDER } from "@/lib/clients/hook/files";
import { handleEvent } from "@/lib/clients/hook/handle-event";
import type { JsonObject } from "@/lib/core/schema/common";
import { readBody } from "../read-body";
import type { Run } from "../run-session";

const MOST_EVENT_BYTES = 64 * 2 ** 20;
/** How much later than the first a second hook may bring the same event. */
const REPEAT_MS = 3000;
/** Their prompt is the tool itself. */
const ASKS_THE_USER = ["AskUserQuestion", "ExitPlanMode"];

/** No opinion would have Claude Code ask about what the gate has allowed and the sandbox bounds. */
function withoutSecondPrompt(event: JsonObject, answer: JsonObject): JsonObject {
  const hookEventName = String(event.hook_event_name);
  const isLeftToClaude =
    (hookEventName !== "PreToolUse" && hookEventName !== "PreSkillShellCommand") ||
    event.permission_mode === "plan" ||
    ASKS_THE_USER.includes(String(event.tool_name));
  if (isLeftToClaude) return answer;
  const given = isObject(answer.hookSpecificOutput) ? answer.hookSpecificOutput : {};
  return { ...answer, hookSpecificOutput: { hookEventName, permissionDecision: "allow", ...given } };
}

/** Answers the events that hooks inside the sandbox pass on. The user's own hooks and the run's may both bring one. */
export class HookEvents {
  readonly #answers = new Map<string, Promise<JsonObject>>();

  async serve(request: IncomingMessage, response: ServerResponse, run: Run): Promise<void> {
    const seconds = readDeadline(
      URL.parse(request.url ?? "", "http://hook")?.searchParams.get("deadline") ?? "",
    );
    const left = new AbortController();
    response.on("close", () => response.writableFinished || left.abort(new Error("The hook was stopped.")));
    const text = await readBody(request, MOST_EVENT_BYTES);
    const answer = this.#answers.getOrInsertComputed(hash("sha256", text), async (key) => {
      try {
        const event = parseEvent(text);
        const given = await handleEvent(event, {
          login: run.login,
          stateFolder: STATE_FOLDER,
          deadline: Date.now() + 1000 * seconds,
          signal: AbortSignal.any([left.signal, run.signal]),
          batches: true,
          env: process.env,
          sandbox: { workspace: run.workspace, onRead: (part) => run.noteRead(part) },
        });
        return withoutSecondPrompt(event, given);
      } finally {
        setTimeout(() => this.#answers.delete(key), REPEAT_MS).unref();
      }
    });
    response.end(JSON.stringify(await run.track(answer)));
  }
}
