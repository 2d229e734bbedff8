import type { Json, JsonObject } from "@/lib/core/schema/common";

/** For the events that wait for nobody. */
const RECORDING_DEADLINE = 20;
/** Claude Code's own time-out may let the tool run, so the hook always gives up before it. */
const MARGIN_SECONDS = 10;

function quoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** `program` is the absolute paths of Node.js and of the hook's script. */
export function settingsBlock(program: string[], toolDeadline: number): JsonObject {
  const entry = (deadline: number): Json => {
    // Any exit code but 2 lets the tool run, such as the shell's when Node.js has moved.
    const command = `${program.map(quoted).join(" ")} hook --deadline ${deadline} || exit 2`;
    return [
      { hooks: [{ type: "command", command, timeout: deadline + MARGIN_SECONDS, onFailure: "block" }] },
    ];
  };
  return {
    hooks: {
      UserPromptSubmit: entry(RECORDING_DEADLINE),
      PreToolUse: entry(toolDeadline),
      PostToolUse: entry(RECORDING_DEADLINE),
      PostToolUseFailure: entry(RECORDING_DEADLINE),
    },
  };
}
