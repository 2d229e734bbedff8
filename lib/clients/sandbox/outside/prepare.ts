import { hash } from "node:crypto";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import path from "node:path";
import { isWithin } from "@/lib/clients/hook/paths";
import type { JsonObject } from "@/lib/core/schema/common";
import { gitFacts, readGitCommand, repositoryFacts } from "./git-facts";
import type { Host } from "./host";
import type { OutsideRequest } from "./messages";
import { publishFacts } from "./publish-facts";
import { COPY_ENV, copyRepository, type Refs, type Repository } from "./repository";

export interface Outside {
  host: Host;
  workspace: string;
  repository?: Repository;
  /** A folder for the run, which the sandbox can read and cannot write. */
  scratch: string;
}

export interface Prepared {
  program: string;
  cwd: string;
  /** Whether `cwd` is a private folder that stands for the working folder. */
  isApart: boolean;
  env: NodeJS.ProcessEnv;
  facts: JsonObject;
  /** For git, the refs that its copy of the repository began with. */
  refs?: Refs;
}

/** These take settings and programs from the folder that they run in. */
const RUN_APART = ["git", "gh", "npm"];

const LONGEST_PATH = 4096;
/** These would make the private folder a repository or a project of the agent's. */
const UNFIT_NAME = /(^|\/)(\.|$|(HEAD|package\.json|node_modules)(\/|$))/i;

export function workingFolder(workspace: string, cwd: string): string {
  const real = realpathSync(path.resolve(workspace, cwd));
  if (!isWithin(real, workspace)) throw new Error(`${cwd} is not in the workspace.`);
  return real;
}

function saveFiles(files: Record<string, string>, folder: string): JsonObject {
  const saved = Object.entries(files).map(([name, base64]) => {
    if (UNFIT_NAME.test(name)) {
      throw new Error(
        `${JSON.stringify(name)} cannot be taken outside under that name. Copy it to a plain one.`,
      );
    }
    const bytes = Buffer.from(base64, "base64");
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), bytes, { flag: "wx" });
    return { name, bytes: bytes.length, sha256: hash("sha256", bytes) };
  });
  return saved.length > 0 ? { files: saved } : {};
}

/** A path into the sandbox may be a link to any file of the user's by the time that it is opened. */
function refuseWritablePaths(host: Host, args: string[], cwd: string): void {
  for (const word of args) {
    const named = [word, word.replace(/^-\w/, ""), ...word.split(/[=@#]|file:/)].find(
      (name) =>
        /^\/|\.\./.test(name) && name.length <= LONGEST_PATH && host.isWritable(path.resolve(cwd, name)),
    );
    if (named)
      throw new Error(`Name ${named} by a path that is relative to the working folder, and below it.`);
  }
}

/** Loads the facts of a command, and readies the empty folder `cwd`, in which they stay true until it has run. */
export async function prepare(outside: Outside, request: OutsideRequest, cwd: string): Promise<Prepared> {
  const { host, workspace, repository, scratch } = outside;
  const [name = "", ...args] = request.words;
  const program = host.program(name);
  const kind = path.basename(program);
  const folder = workingFolder(workspace, request.cwd);
  const facts: JsonObject = { words: request.words, program };
  if (!RUN_APART.includes(kind)) {
    return {
      program,
      cwd: folder,
      isApart: false,
      env: host.env,
      facts: { ...facts, runs_among_the_agents_files: folder },
    };
  }

  if (
    kind === "gh" &&
    args.find((word) => !word.startsWith("-")) === "auth" &&
    args.join(" ") !== "auth status"
  ) {
    throw new Error("`gh auth` could hand your login to the sandbox. Run it in a terminal of your own.");
  }
  const env = {
    ...host.env,
    GIT_CEILING_DIRECTORIES: scratch,
    GIT_TERMINAL_PROMPT: "0",
    GH_PROMPT_DISABLED: "1",
  };
  if (kind !== "git") refuseWritablePaths(host, args, cwd);
  const mostFiles = kind === "gh" ? Infinity : Number(kind === "npm" && args[0] === "publish");
  if (Object.keys(request.files ?? {}).length > mostFiles)
    throw new Error("This command takes no such files.");
  Object.assign(facts, saveFiles(request.files ?? {}, cwd));
  if (kind === "npm") {
    // Keeps npm from looking for a project, and its `.npmrc`, further up.
    writeFileSync(path.join(cwd, "package.json"), "{}");
    if (args[0] === "publish") Object.assign(facts, await publishFacts(host, cwd, tarballOf(request)));
    return { program, cwd, isApart: true, env: { ...env, npm_config_ignore_scripts: "true" }, facts };
  }

  const command = kind === "git" ? readGitCommand(args) : undefined;
  if (!repository || request.git?.folder !== repository.folder) {
    if (!command) return { program, cwd, isApart: true, env, facts };
    throw new Error(
      "Git steps outside only for the repository that this run began in. Start a run in this one.",
    );
  }
  const { head } = request.git;
  // In a repository that is not bare, `gh` would warn that every file is an uncommitted change.
  const refs = await copyRepository(host, repository, { into: cwd, head, isBare: !command });
  const copy = { host, repository, cwd, head, refs };
  Object.assign(facts, await (command ? gitFacts(copy, command) : repositoryFacts(copy)));
  return { program, cwd, isApart: true, env: { ...env, ...COPY_ENV }, facts, ...(command && { refs }) };
}

function tarballOf({ words: [, , tarball = ""], files = {} }: OutsideRequest): string {
  if (/^\.\/[^/]+\.tgz$/.test(tarball) && Object.hasOwn(files, tarball.slice(2))) return tarball;
  throw new Error("Outside the sandbox, npm publish takes a packed file first, as in ./name-1.0.0.tgz.");
}
