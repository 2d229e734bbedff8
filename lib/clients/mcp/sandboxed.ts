import path from "node:path";
import { PASSED_PREFIX } from "@/lib/clients/sandbox/environment";
import { packageRoot } from "@/lib/shared/package-root";
import type { StdioConnection } from "./config";

/** The same server, started by `countersign run`. `principal` is the user for whom it connects. */
export function sandboxed(
  { command, args, env, cwd, sandbox }: StdioConnection,
  principal?: string,
): StdioConnection {
  const options = [
    ...(sandbox?.workspace ? [`--workspace=${sandbox.workspace}`] : []),
    ...(principal ? [`--principal=${principal}`] : []),
    ...(sandbox?.hidden ?? []).map((file) => `--hide=${file}`),
    ...Object.keys(env).map((name) => `--env=${name}`),
  ];
  // Under other names, since the likes of NODE_OPTIONS must not act on the supervisor.
  const passed = Object.entries(env).map(([name, value]) => [PASSED_PREFIX + name, value]);
  return {
    command: process.execPath,
    args: [path.join(packageRoot(), "dist", "run.cjs"), "run", ...options, "--", command, ...args],
    env: { ...process.env, ...Object.fromEntries(passed) },
    cwd,
  };
}
