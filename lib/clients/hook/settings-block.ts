import type { Json, JsonObject } from "@/lib/core/schema/common";

/** For the events that wait for nobody. */
const RECORDING_DEADLINE = 20;
/** Claude Code's own time-out may let the tool run, so the hook always gives up before it. */
const MARGIN_SECONDS = 10;

/** `program` is the absolute paths of Node.js and of the hook's script. With `args`, no shell reads them. */
export function settingsBlock([command = "", ...script]: string[], toolDeadline: number): JsonObject {
  const entry = (deadline: number): Json => {
    const args = [...script, "hook", "--deadline", String(deadline), "--batches"];
    // Without `onFailure`, any exit code but 2 lets the tool run, as when Node.js has moved.
    return [
      { hooks: [{ type: "command", command, args, timeout: deadline + MARGIN_SECONDS, onFailure: "block" }] },
    ];
  };
  return {
    hooks: {
      UserPromptSubmit: entry(RECORDING_DEADLINE),
      PreToolUse: entry(toolDeadline),
      PreSkillShellCommand: entry(toolDeadline),
      PostToolUse: entry(RECORDING_DEADLINE),
      PostToolUseFailure: entry(RECORDING_DEADLINE),
      PostToolBatch: entry(RECORDING_DEADLINE),
    },
  };
}
