import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { StartupError } from "@/lib/shared/startup-error";
import type { Variables } from "./environment";
import { quote, START_ADVICE } from "./runtime";

const PASSED_ON = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGWINCH", "SIGUSR1", "SIGUSR2"] as const;
/** The runtime sets these itself, so the command's own values arrive under other names. */
const OVERRIDDEN = ["TMPDIR", "NO_PROXY", "no_proxy"];

/**
 * Runs inside the sandbox, with the command as its arguments. The sandbox has a session of its own, so that it cannot
 * type into the terminal, and so hears none of the terminal's signals. Their names come over descriptor 3 instead,
 * and go to the command's process group and not to the processes that hold the sandbox up.
 */
const LAUNCHER = `
${OVERRIDDEN.map((name) => `export ${name}="$COUNTERSIGN_${name}"; unset COUNTERSIGN_${name}`).join("\n")}
echo >&3
exec 4>&2 2>/dev/null
set -m
(exec -- "$@") 2>&4 3<&- 4>&- &
job=$!
set +m
{ while read -r name; do kill -s "$name" -- "-$job"; done; kill -s KILL -- "-$job"; } <&3 >/dev/null 4>&- &
wait "$job"`;

interface Launch {
  /** The script, as the runtime has wrapped it. */
  wrapped: string;
  cwd: string;
  env: Variables;
}

/** The launcher with its command. */
export function scriptFor(command: string[]): string {
  return `set -- ${quote(command)}${LAUNCHER}`;
}

/** Resolves with the exit status, which is 128 and the signal's number after a signal, as in a shell. */
export async function launch({ wrapped, cwd, env }: Launch): Promise<number> {
  const renamed = Object.fromEntries(OVERRIDDEN.map((name) => [`COUNTERSIGN_${name}`, env[name]]));
  // `exec`, since the sandbox dies with its parent. Below level 2, bash reads ~/.bashrc if its input is a socket.
  const child = spawn("/bin/sh", ["-c", `exec ${wrapped}`], {
    cwd,
    env: { ...env, ...renamed, SHLVL: "2" } as unknown as NodeJS.ProcessEnv,
    detached: true,
    stdio: ["inherit", "inherit", "inherit", "pipe"],
  });
  const channel = child.stdio[3] as Duplex;
  let hasStarted = false;
  channel.on("error", () => {}).on("data", () => (hasStarted = true));
  const channelClosed = new Promise((resolve) => channel.on("close", resolve));
  const passOn = (signal: NodeJS.Signals): void => void channel.write(`${signal.slice(3)}\n`);
  // While the supervisor was suspended, the command could read what is typed for the shell, and nothing could cut it off.
  const ignore = (): void => {};
  for (const signal of PASSED_ON) process.on(signal, passOn);
  process.on("SIGTSTP", ignore);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
    channel.end();
    await channelClosed;
    if (signal) return 128 + constants.signals[signal];
    if (!hasStarted)
      throw new StartupError(`The sandbox did not start, so the command did not run. ${START_ADVICE}`);
    return code ?? 1;
  } finally {
    for (const signal of PASSED_ON) process.off(signal, passOn);
    process.off("SIGTSTP", ignore);
  }
}
