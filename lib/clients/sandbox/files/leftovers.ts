import { spawn, spawnSync } from "node:child_process";
import { lstatSync, mkdirSync, rmdirSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { HOOK_FOLDER, ifPresent, readPrivate, writePrivate } from "@/lib/clients/hook/files";
import { entriesOf, textOf } from "@/lib/clients/hook/paths";
import { realPath } from "@/lib/clients/hook/real-path";
import { packageRoot } from "@/lib/shared/package-root";
import { complain } from "@/lib/shared/terminal";
import { disarm } from "./git";
import { survey } from "./survey";

const RUNS = path.join(path.dirname(HOOK_FOLDER), "runs");
const LOCK = path.join(RUNS, ".lock");
const STALE_LOCK_MS = 5000;

/** What one run must clear away. It is on disk, for the other runs and in case the supervisor is killed. */
export interface Leftovers {
  pid: number;
  /** The run's private folder. */
  folder: string;
  workspace: string;
  /** The git folders that it guards. Any other is the command's own work. */
  gitFolders: string[];
  git: string | undefined;
  placeholders: string[];
}

/** Undefined for an empty folder, which git and most other tools overlook. Other names are read, and must parse. */
function placeholderText(file: string): string | undefined {
  const name = path.basename(file);
  if (name === "commondir") return ".\n";
  if (name === ".mcp.json") return '{ "mcpServers": {} }\n';
  if (name.endsWith(".json")) return "{}\n";
  return /^(\.gitmodules|config|config\.worktree)$|.\.(gitconfig|inc|local)$/.test(name) ? "" : undefined;
}

function exists(file: string): boolean {
  try {
    return Boolean(lstatSync(file, { throwIfNoEntry: false }));
  } catch {
    // Under a file, or in a closed folder: nothing can be put there.
    return true;
  }
}

/** Removing a placeholder lifts its mount in every sandbox, so runs take turns to make and remove them. */
function inTurn<Result>(work: (runs: Map<string, Leftovers>) => Result): Result {
  mkdirSync(RUNS, { recursive: true, mode: 0o700 });
  while (!mkdirSync(LOCK, { recursive: true })) {
    const since = lstatSync(LOCK, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - since) > STALE_LOCK_MS) rmSync(LOCK, { recursive: true, force: true });
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  }
  try {
    const ids = entriesOf(RUNS).flatMap(({ name }) => (name.startsWith(".") ? [] : name));
    return work(new Map(ids.map((id) => [id, readPrivate(path.join(RUNS, id)) as Leftovers])));
  } finally {
    ifPresent(() => rmdirSync(LOCK));
  }
}

/**
 * On Linux a path can be guarded only by mounting over it, so this puts something harmless at each that is missing.
 * Returns those that are files.
 */
export function register(id: string, run: Omit<Leftovers, "placeholders">, guarded: string[]): string[] {
  return inTurn((runs) => {
    const shared = new Set(runs.values().flatMap(({ placeholders }) => placeholders));
    const targets = new Set(guarded.map((file) => realPath(file)));
    const wanted = new Set<string>();
    for (const target of targets) {
      for (let file = target; shared.has(file) || !exists(file); file = path.dirname(file)) wanted.add(file);
    }
    const placeholders = [...wanted].sort();
    writePrivate(path.join(RUNS, id), { ...run, placeholders });
    for (const file of placeholders.filter((one) => !exists(one))) {
      const text = placeholderText(file);
      try {
        if (text === undefined) mkdirSync(file);
        else writeFileSync(file, text, { flag: "wx" });
      } catch {
        // The folder is closed to this user. The runtime guards the path in its own way, or refuses to start.
      }
    }
    return placeholders.filter((file) => placeholderText(file) !== undefined);
  });
}

/** Leaves one that somebody has filled from outside meanwhile. */
function removePlaceholder(file: string): void {
  try {
    if (realPath(file) !== file) return;
    if (lstatSync(file).isDirectory()) rmdirSync(file);
    else if (textOf(file) === placeholderText(file)) unlinkSync(file);
  } catch {
    // It is gone, or not empty.
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function disarmNewRepositories({ workspace, git, gitFolders }: Leftovers): void {
  for (const folder of survey(workspace).gitFolders.filter((one) => !gitFolders.includes(one))) {
    try {
      for (const file of disarm(git, folder)) {
        complain(`Countersign set aside ${file}: it is new, and git would act on it outside the sandbox.`);
      }
    } catch (error) {
      complain(`Check the hooks and config in ${folder} before you use it. ${(error as Error).message}`);
    }
  }
}

/** Clears away after this run, and after any that a power cut ended. `folder` is for a run that never registered. */
export function clearAway(id: string, folder: string): void {
  const ended = inTurn((runs) => {
    const ended = [...runs].filter(([other, { pid }]) => other === id || !isAlive(pid));
    for (const [other] of ended) runs.delete(other);
    const inUse = new Set(runs.values().flatMap(({ placeholders }) => placeholders));
    const unused = ended.flatMap(([, run]) => run.placeholders).filter((file) => !inUse.has(file));
    for (const file of unused.sort().reverse()) removePlaceholder(file);
    for (const [other] of ended) unlinkSync(path.join(RUNS, other));
    return new Map(ended);
  });
  // After a power cut, a new repository may well be the user's own.
  const own = ended.get(id);
  if (own) disarmNewRepositories(own);
  for (const one of new Set([folder, ...ended.values().map((run) => run.folder)])) removeFolder(one);
}

function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Tools leave read-only folders behind. Neither command follows the links in them.
    const script = 'chmod -R u+rwx "$0"; rm -rf "$0"';
    const env = { PATH: "/usr/bin:/bin" } as unknown as NodeJS.ProcessEnv;
    if (spawnSync("/bin/sh", ["-c", script, folder], { env }).status !== 0)
      complain(`Countersign could not remove ${folder}.`);
  }
}

/** Starts a shell that has `clearAway` called if this process dies first. The function that it returns dismisses it. */
export function startJanitor(id: string, folder: string): () => void {
  const program = [process.execPath, path.join(packageRoot(), "dist", "run.cjs"), "clear-away", id, folder];
  const { HOME, XDG_CONFIG_HOME } = process.env;
  const janitor = spawn("/bin/sh", ["-c", 'read dismissed || exec "$@"', "sh", ...program], {
    cwd: "/",
    env: { HOME, XDG_CONFIG_HOME, NODE_ENV: "production" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  janitor.stdin.on("error", () => {});
  return () => janitor.stdin.end("\n");
}
