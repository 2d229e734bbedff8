// The only file that knows @anthropic-ai/sandbox-runtime. It calls the runtime's wrappers and not its manager, whose
// proxy cannot cut a connection and whose relays would outlive a supervisor that is killed.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { accessSync, constants, existsSync } from "node:fs";
import type { Server } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import path from "node:path";
import {
  cleanupBwrapMountPoints,
  wrapCommandWithSandboxLinux,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import { isWithin } from "@/lib/clients/hook/paths";
import { realPath } from "@/lib/clients/hook/real-path";
import { packageRoot } from "@/lib/shared/package-root";
import { StartupError } from "@/lib/shared/startup-error";
import type { Paths } from "./files/boundary";
import { hideByFolder } from "./files/lost-mounts";

export { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";

const isLinux = process.platform === "linux";
/** By program, its package in Debian, Fedora and Arch alike. */
const PACKAGES = isLinux
  ? { bash: "bash", bwrap: "bubblewrap", socat: "socat", rg: "ripgrep" }
  : { bash: "bash" };
const RELAY_BYTES = 256 * 1024;
const DEVICES = ["/dev/stdout", "/dev/stderr", "/dev/null", "/dev/tty", "/dev/dtracehelper"];

export const START_ADVICE =
  "It needs unprivileged user namespaces. On Ubuntu, install an AppArmor profile that gives bwrap `userns`. In a container, allow user namespaces.";

/** The programs that start the sandbox, which themselves run outside it. */
export interface Programs extends Partial<Record<"bash" | "bwrap" | "socat" | "rg" | "git", string>> {
  /** The part of `PATH` that no sandboxed command can have written to. */
  path: string;
  seccomp?: string;
}

export function findProgram(name: string, folders: string[]): string | undefined {
  return folders
    .map((folder) => path.join(folder, name))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** Throws a message that says what to install. `npx` and a virtual environment put writable folders on `PATH`. */
export function findPrograms(writable: string[] = []): Programs {
  if (!isLinux && process.platform !== "darwin") {
    throw new StartupError("The sandbox needs Linux or macOS. On Windows, install WSL 2 and run it there.");
  }
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => {
    if (!path.isAbsolute(folder) || folder.includes("node_modules")) return false;
    return !writable.some((root) => isWithin(folder, root) || isWithin(realPath(folder), root));
  });
  const found = Object.fromEntries(
    [...Object.keys(PACKAGES), "git"].map((name) => [name, findProgram(name, folders)]),
  );
  const missing = Object.entries(PACKAGES).flatMap(([name, inPackage]) => (found[name] ? [] : inPackage));
  if (missing.length > 0) {
    throw new StartupError(
      `The sandbox cannot start without ${missing.join(", ")}. On Debian or Ubuntu: sudo apt-get install ${missing.join(" ")}`,
    );
  }
  const runtime = createRequire(path.join(packageRoot(), "package.json")).resolve(
    "@anthropic-ai/sandbox-runtime/package.json",
  );
  const seccomp = path.join(path.dirname(runtime), "vendor", "seccomp", process.arch, "apply-seccomp");
  // The runtime would go on without it, and leave every Unix socket of the machine open.
  if (isLinux && !existsSync(seccomp)) {
    throw new StartupError(
      `The sandbox needs ${seccomp}, which exists for x64 and arm64. Install Countersign again.`,
    );
  }
  return { ...found, path: folders.join(path.delimiter), seccomp };
}

/** On Linux the proxy is a socket in the run's own folder, so it needs no password. */
export function proxyPassword(): string | undefined {
  return isLinux ? undefined : randomUUID();
}

interface Wrapping {
  script: string;
  workspace: string;
  /** The run's private folder. */
  folder: string;
  paths: Paths;
  programs: Programs;
  proxy: Server;
  password: string | undefined;
}

/** Has the proxy listen, and returns a shell command that runs the script in the sandbox. */
export async function wrap({
  script,
  workspace,
  folder,
  paths,
  programs,
  proxy,
  password,
}: Wrapping): Promise<string> {
  const socket = path.join(folder, "proxy");
  await once(isLinux ? proxy.listen(socket) : proxy.listen(0, "127.0.0.1"), "listening");
  const { hidden, shown } = isLinux ? hideByFolder(paths) : { hidden: paths.unreadable, shown: [] };
  const common = {
    command: script,
    commandId: "countersign",
    binShell: programs.bash,
    needsNetworkRestriction: true,
    readConfig: { denyOnly: [], literalDenyOnly: hidden, literalAllowWithinDeny: shown },
    writeConfig: {
      allowOnly: isLinux ? [] : DEVICES,
      literalAllowOnly: paths.writable,
      denyWithinAllow: [],
      literalDenyWithinAllow: paths.unwritable,
    },
  };
  // The runtime takes the workspace from the current folder, and looks for `which` on PATH.
  const [cwd, { PATH }] = [process.cwd(), process.env];
  process.chdir(workspace);
  process.env.PATH = programs.path;
  try {
    if (isLinux) {
      return await wrapCommandWithSandboxLinux({
        ...common,
        httpSocketPath: socket,
        socksSocketPath: socket,
        bwrapPath: programs.bwrap,
        // The runtime's relay copies 8 KB at a time, which would set the pace of a download. Bash reads this as a function.
        setEnvVars: { "BASH_FUNC_socat%%": `() { command socat -b ${RELAY_BYTES} "$@"; }` },
        ripgrepConfig: { command: programs.rg ?? "rg" },
        // The survey of the workspace has gone deeper already.
        mandatoryDenySearchDepth: 0,
        seccompConfig: { applyPath: programs.seccomp },
      });
    }
    const { wrapCommandWithSandboxMacOS } = await import(
      "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js"
    );
    const httpProxyPort = (proxy.address() as AddressInfo).port;
    return wrapCommandWithSandboxMacOS({
      ...common,
      httpProxyPort,
      proxyAuthToken: password,
      allowPty: true,
    });
  } finally {
    process.chdir(cwd);
    process.env.PATH = PATH;
  }
}

/** Removes what the runtime itself put on the disk for one command. */
export function unwrap(): void {
  cleanupBwrapMountPoints();
}
