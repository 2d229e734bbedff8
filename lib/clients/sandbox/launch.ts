import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { StartupError } from "@/lib/shared/startup-error";
import { PASSED_PREFIX, type Variables } from "./environment";
import { quote, START_ADVICE } from "./runtime";

const PASSED_ON = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGWINCH", "SIGUSR1", "SIGUSR2"] as const;

/**
 * Runs inside the sandbox, with the command as its arguments. The sandbox has a session of its own, so that it cannot
 * type into the terminal, and so hears none of the terminal's signals. Their names come over descriptor 3 instead,
 * and go to the command's process group and not to the processes that hold the sandbox up.
 */
const LAUNCHER = `
unset -f socat
echo >&3
exec 4>&2 2>/dev/null
set -m
(
  for _name in "\${!${PASSED_PREFIX}@}"; do export "\${_name#${PASSED_PREFIX}}=\${!_name}"; unset "$_name"; done
  exec -- "$@" 2>&4 3<&- 4>&-
) &
job=$!
set +m
{ while read -r name; do kill -s "$name" -- "-$job"; done; kill -s KILL -- "-$job"; } <&3 >/dev/null 4>&- &
wait "$job"`;

interface Launch {
  /** The script, as the runtime has wrapped it. */
  wrapped: string;
  cwd: string;
  env: Variables;
  /** The PATH of the programs that build the sandbox. */
  path: string;
  /** Kills the sandbox. */
  stop: AbortSignal;
}

/** The launcher with its command. */
export function scriptFor(command: string[]): string {
  return `set -- ${quote(command)}${LAUNCHER}`;
}

/** Resolves with the exit status, which is 128 and the signal's number after a signal, as in a shell. */
export async function launch({ wrapped, cwd, env, path, stop }: Launch): Promise<number> {
  // The likes of LD_PRELOAD and BASH_ENV must not act on the programs that build the sandbox.
  const passed = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [PASSED_PREFIX + name, value]),
  );
  // `exec`, since the sandbox dies with its parent. Below level 2, bash reads ~/.bashrc if its input is a socket.
  const child = spawn("/bin/sh", ["-c", `exec ${wrapped}`], {
    cwd,
    env: { ...passed, PATH: path, SHLVL: "2" } as unknown as NodeJS.ProcessEnv,
    detached: true,
    stdio: ["inherit", "inherit", "inherit", "pipe"],
  });
  const channel = child.stdio[3] as Duplex;
  stop.addEventListener("abort", () => child.kill("SIGKILL"));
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
