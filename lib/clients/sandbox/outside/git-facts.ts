import { hash } from "node:crypto";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Host } from "./host";
import { COPY_ENV, localPath, type Refs, type Repository } from "./repository";

/** Options that neither run a program nor change where git goes. Git's abbreviations are not among them. */
const OPTIONS = new Map([
  [
    "push",
    /^(-[ufnqvd46]+|--(no-)?(set-upstream|force|force-if-includes|dry-run|quiet|verbose|delete|all|branches|mirror|tags|follow-tags|prune|atomic|porcelain|progress|verify|thin)|--(force-with-lease|push-option)(=.*)?|-o)$/s,
  ],
  [
    "fetch",
    /^(-[fnpPqtv46]+|--(no-)?(all|force|dry-run|quiet|verbose|tags|prune|prune-tags|atomic|progress|unshallow)|--no-recurse-submodules|--(depth|deepen|shallow-since)(=.*)?)$/s,
  ],
  ["ls-remote", /^(-[bhqt]+|--(branches|heads|tags|refs|quiet|symref|exit-code|get-url))$/],
]);
const TAKES_VALUE = /^(-o|--(push-option|depth|deepen|shallow-since))$/;
const PUSHES_MANY = /^--(all|branches|mirror|tags|follow-tags|prune)$/;

export interface GitCommand {
  subcommand: string;
  options: string[];
  /** The remote, then the refspecs. */
  operands: string[];
}

export function readGitCommand([subcommand = "", ...rest]: string[]): GitCommand {
  const allowed = OPTIONS.get(subcommand);
  if (!allowed)
    throw new Error("Only git push, git fetch and git ls-remote run outside, with no option before them.");
  const command: GitCommand = { subcommand, options: [], operands: [] };
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith("-")) command.operands.push(word);
    else if (allowed.test(word)) command.options.push(word);
    else throw new Error(`git ${subcommand} does not take ${JSON.stringify(word)} outside the sandbox.`);
    if (TAKES_VALUE.test(word)) rest.shift();
  }
  return command;
}

export interface Copy {
  host: Host;
  repository: Repository;
  cwd: string;
  head: string;
  refs: Refs;
}

function remotesOf({ settings }: Repository): string[] {
  return [...new Set(settings.flatMap(([key]) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []))];
}

const branchOf = (head: string): string => head.replace(/^refs\/heads\//, "");

function defaultRemote({ repository, head }: Copy, isPush: boolean): string {
  const branch = `branch.${branchOf(head)}`;
  const keys = [...(isPush ? [`${branch}.pushremote`, "remote.pushdefault"] : []), `${branch}.remote`];
  const values = new Map(repository.settings);
  return keys.map((key) => values.get(key)).find(Boolean) ?? "origin";
}

/** Each remote's URLs as git rewrites them, without a password. */
async function urlsOf(
  { host, repository, cwd }: Copy,
  remotes: string[],
  isPush: boolean,
): Promise<JsonObject> {
  const urls: [string, string][] = [];
  for (const remote of remotes) {
    const words = ["git", "remote", "get-url", "--all", ...(isPush ? ["--push"] : []), "--", remote];
    const list = remotesOf(repository).includes(remote) && (await host.query(words, cwd, COPY_ENV));
    if (!list)
      throw new Error(
        `${JSON.stringify(remote)} is not a remote that the repository had when this run began.`,
      );
    for (const url of list.split("\n")) {
      const folder = localPath(url, cwd);
      // Git also tries the name with `.git` added.
      if (folder && [folder, `${folder}.git`].some((name) => host.isWritable(name))) {
        throw new Error(
          `The remote ${remote} is in a folder that the sandbox can write, so its hooks are the agent's.`,
        );
      }
    }
    urls.push([remote, list.replace(/(https?:\/\/)[^/\n]*@/g, "$1").replaceAll("\n", " ")]);
  }
  return Object.fromEntries(urls);
}

async function commitOf({ host, cwd }: Copy, name: string): Promise<string | null> {
  const words = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", name];
  return (await host.query(words, cwd, COPY_ENV)) ?? null;
}

/** What `gh` learns from the repository. */
export async function repositoryFacts(copy: Copy): Promise<JsonObject> {
  const remotes = await urlsOf(copy, remotesOf(copy.repository), false);
  return { remotes, branch: branchOf(copy.head), commit: copy.refs.get(copy.head) ?? null };
}

/** Where a git command goes, and what it sends there. */
export async function gitFacts(
  copy: Copy,
  { subcommand, options, operands }: GitCommand,
): Promise<JsonObject> {
  const isPush = subcommand === "push";
  const [remote = defaultRemote(copy, isPush), ...refspecs] = operands;
  const isAll = !isPush && options.includes("--all");
  const remotes = await urlsOf(copy, isAll ? remotesOf(copy.repository) : [remote], isPush);
  if (!isPush) return { remotes };
  const commits: [string, string | null][] = [];
  for (const refspec of refspecs.length > 0 ? refspecs : ["HEAD"]) {
    commits.push([refspec, await commitOf(copy, refspec.replace(/^\+|:[^:]*$/g, ""))]);
  }
  const maySendOthers =
    refspecs.length === 0 ||
    commits.some(([, commit]) => !commit) ||
    options.some((word) => PUSHES_MANY.test(word));
  return {
    remotes,
    branch: branchOf(copy.head),
    commits: Object.fromEntries(commits),
    ...(maySendOthers && { all_refs_sha256: hash("sha256", JSON.stringify([...copy.refs])) }),
  };
}
