import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { askOutside } from "./ask";
import type { Ending, OutsideRequest } from "./messages";

// All of this runs inside the sandbox, with its rights. It is a convenience, and nothing outside relies on it.

/** The real programs, and the git folder of the repository that the run began in. */
export interface Originals {
  git?: string;
  gh?: string;
  npm?: string;
  repository?: string;
}

const GIT_OPTION_WITH_VALUE = /^(-c|--(git-dir|work-tree|namespace|config-env))$/;
const FETCH_OPTION = /^(-[pqtv]|--(no-)?(all|prune|tags|quiet|verbose|unshallow)|--depth=.*)$/;

function runInside(program: string, args: string[]): number {
  return spawnSync(program, args, { stdio: "inherit" }).status ?? 1;
}

function askGit(git: string | undefined, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync(git ?? "git", args, { encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

function currentRepository(git: string | undefined): OutsideRequest["git"] {
  const folder = askGit(git, "rev-parse", "--git-common-dir");
  const head = folder && (askGit(git, "symbolic-ref", "HEAD") ?? askGit(git, "rev-parse", "HEAD"));
  return folder && head ? { folder: realpathSync(folder), head } : undefined;
}

/** Brings home what git fetched and moved in its copy of the repository. */
function takeOver(git: string, { folder, moved }: NonNullable<Ending["git"]>, isFetch: boolean): void {
  const home = (name: string): string => askGit(git, "rev-parse", "--git-path", name) ?? name;
  const copy = (name: string): string => path.join(folder, ".git", name);
  if (isFetch) {
    for (const name of readdirSync(copy("objects")).filter((name) => name !== "info")) {
      cpSync(copy(`objects/${name}`), home(`objects/${name}`), { recursive: true, force: false });
    }
    for (const name of ["FETCH_HEAD", "shallow"]) {
      if (existsSync(copy(name))) cpSync(copy(name), home(name));
      else rmSync(home(name), { force: true });
    }
  }
  const input = moved
    .map(([ref, commit]) => (commit ? `update ${ref} ${commit}\n` : `delete ${ref}\n`))
    .join("");
  if (input)
    execFileSync(git, ["update-ref", "-m", isFetch ? "fetch" : "update by push", "--stdin"], { input });
}

async function gitOutside(git: string, args: string[]): Promise<number> {
  const ending = await askOutside({
    words: ["git", ...args],
    cwd: process.cwd(),
    git: currentRepository(git),
  });
  try {
    if (ending.git) takeOver(git, ending.git, args[0] === "fetch");
  } catch (error) {
    // A push has happened, even if a read-only repository cannot note it.
    if (args[0] !== "push") throw error;
  }
  return ending.status;
}

/** Fetches outside, and merges or rebases inside, where the repository's hooks and filters belong. */
async function pull(git: string, globals: string[], args: string[]): Promise<number> {
  const operands = args.filter((word) => !word.startsWith("-"));
  const status = await gitOutside(git, [
    "fetch",
    ...args.filter((word) => FETCH_OPTION.test(word)),
    ...operands,
  ]);
  if (status !== 0) return status;
  const fetchHead = readFileSync(askGit(git, "rev-parse", "--git-path", "FETCH_HEAD") ?? "", "utf8");
  const fetched = Array.from(fetchHead.matchAll(/^(\w+)\t\t/gm), ([, commit = ""]) => commit);
  const branch = askGit(git, "symbolic-ref", "--short", "HEAD");
  const sources = fetched.length > 0 ? fetched : [`refs/remotes/${operands[0] ?? "origin"}/${branch}`];
  const options = args.filter((word) => word.startsWith("-") && !FETCH_OPTION.test(word));
  return runInside(git, [...globals, "pull", ...options, ".", ...sources]);
}

async function standInForGit({ git = "git", repository }: Originals, words: string[]): Promise<number> {
  const globals: string[] = [];
  const args = [...words];
  while (args[0]?.startsWith("-")) {
    const option = args.shift() ?? "";
    if (option === "-C") process.chdir(args.shift() || ".");
    else globals.push(option, ...(GIT_OPTION_WITH_VALUE.test(option) ? args.splice(0, 1) : []));
  }
  const [subcommand = "", ...rest] = args;
  const remote = rest.find((word) => !word.startsWith("-")) ?? "";
  // Another repository, such as a package manager's, or a URL gets no credentials and goes through the proxy.
  const staysInside =
    !/^(push|fetch|pull|ls-remote)$/.test(subcommand) ||
    rest.includes("--help") ||
    /^[./~]|:/.test(remote) ||
    globals.some((word) => word.startsWith("--git-dir")) ||
    !repository ||
    currentRepository(git)?.folder !== repository;
  if (staysInside) return runInside(git, [...globals, ...args]);
  return subcommand === "pull" ? pull(git, globals, rest) : gitOutside(git, args);
}

/** A pull request's or an issue's text goes into the command itself, for the reviewer to read. */
function withBodyInline(words: string[]): string[] {
  if (words[0] !== "pr" && words[0] !== "issue") return words;
  const args = words.flatMap((word) => /^(--body-file)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const at = args.findIndex((word) => word === "--body-file" || word === "-F");
  const file = at < 0 ? undefined : args[at + 1];
  return file ? args.toSpliced(at, 2, "--body", readFileSync(file === "-" ? 0 : file, "utf8")) : words;
}

/** The files below the working folder that arguments name, as in `dist/app.zip#label` or `notes=@notes.md`. */
function namedFiles(args: string[]): Record<string, string> {
  const isFile = (name: string): boolean => existsSync(name) && statSync(name).isFile();
  const names = args
    .flatMap((word) => word.split(/[=@#]/))
    .map((name) => path.normalize(name))
    .filter((name) => !/^[./]|\/\.|^package\.json$/.test(name) && isFile(name));
  return Object.fromEntries(names.map((name) => [name, readFileSync(name, "base64")]));
}

async function standInForGh({ gh = "gh", git }: Originals, words: string[]): Promise<number> {
  const isHelp = /^(help|version|--version|)$/.test(words[0] ?? "") || words.at(-1) === "--help";
  if (isHelp) return runInside(gh, words);
  const args = withBodyInline(words);
  const files = args[0] === "pr" || args[0] === "issue" ? {} : namedFiles(args);
  return (
    await askOutside({ words: ["gh", ...args], cwd: process.cwd(), git: currentRepository(git), files })
  ).status;
}

/** The package's scripts run here. Outside, npm sees the packed file and the user's own settings. */
async function standInForNpm({ npm = "npm" }: Originals, words: string[]): Promise<number> {
  if (words[0] !== "publish" || words.includes("--help") || words.includes("--dry-run"))
    return runInside(npm, words);
  const [source = ".", ...options] = words[1]?.startsWith("-") ? [".", ...words.slice(1)] : words.slice(1);
  if (options.some((word) => /^(-w|--workspace)/.test(word))) {
    throw new Error("Publish each workspace from its own folder.");
  }
  const folder = mkdtempSync(path.join(tmpdir(), "publish-"));
  const noScripts = options.filter((word) => word === "--ignore-scripts");
  const runScript = (name: string): number =>
    noScripts.length > 0 || source.endsWith(".tgz")
      ? 0
      : runInside(npm, ["run", "--if-present", "--prefix", source, name]);
  try {
    const failure =
      runScript("prepublishOnly") ||
      runInside(npm, ["pack", path.resolve(source), "--pack-destination", folder, ...noScripts]);
    const [name] = readdirSync(folder);
    if (failure || !name) return failure || 1;
    const files = { [name]: readFileSync(path.join(folder, name), "base64") };
    const { status } = await askOutside({
      words: ["npm", "publish", `./${name}`, ...options],
      cwd: process.cwd(),
      files,
    });
    return status || runScript("publish") || runScript("postpublish");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What `git`, `gh` and `npm` do in the sandbox. */
export function standIn(originals: Originals, [name, ...args]: string[]): Promise<number> {
  if (name === "git") return standInForGit(originals, args);
  return name === "gh" ? standInForGh(originals, args) : standInForNpm(originals, args);
}

/** `countersign outside -- COMMAND…` */
export async function stepOutside(words: string[]): Promise<number> {
  const [name, ...args] = words;
  if (name === "git") return gitOutside("git", args);
  if (name === "gh" || (name === "npm" && args[0] === "publish")) return runInside(name, args);
  return (await askOutside({ words, cwd: process.cwd() })).status;
}
