import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import type { OutsideMessage } from "./messages";
import type { Prepared } from "./prepare";

function killGroup(id: number): void {
  try {
    process.kill(-id, "SIGKILL");
  } catch {
    // All of it has ended.
  }
}

/** Runs a command to its end, and gives its status. `signal` stops it with whatever it has started. */
export async function execute(
  { program, cwd, env }: Prepared,
  args: string[],
  send: (message: OutsideMessage) => Promise<void>,
  signal: AbortSignal,
): Promise<number> {
  signal.throwIfAborted();
  // In a session of its own, it cannot ask on the terminal, where the agent could answer.
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  const stop = (): void => killGroup(child.pid as number);
  const relay = async (stream: Readable, name: "stdout" | "stderr"): Promise<void> => {
    for await (const chunk of stream) await send({ [name]: chunk.toString("base64") } as OutsideMessage);
  };
  signal.addEventListener("abort", stop);
  process.on("exit", stop);
  // What it left in the background would keep the pipes open, and outlive the approval.
  child.on("exit", stop);
  try {
    if (signal.aborted) stop();
    const [[code, name]] = await Promise.all([
      once(child, "exit"),
      relay(child.stdout, "stdout"),
      relay(child.stderr, "stderr"),
    ]);
    return code ?? 128 + constants.signals[name as NodeJS.Signals];
  } finally {
    if (child.exitCode === null && child.signalCode === null) stop();
    signal.removeEventListener("abort", stop);
    process.off("exit", stop);
  }
}
