import { constants, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import path from "node:path";
import { expandHome, realPath } from "@/lib/clients/hook/real-path";
import { asConfig } from "../files/git";
import type { Host } from "./host";

// Git never runs a network command in the agent's repository, whose every file can be a link or name a program.
// It runs in a private copy, made of the refs, the remotes that the run started with, and borrowed objects.

export type Refs = Map<string, string>;
type Setting = [key: string, value: string];

export interface Repository {
  /** The git folder that all its worktrees share. */
  folder: string;
  settings: Setting[];
  /** Holds them, out of the sandbox's sight, since the user's own can have a token among them. */
  settingsFile: string;
}

/** All that is taken from a file that the sandbox could have written in an earlier run. None names a program. */
const HARMLESS =
  /^(remote\..+\.(url|pushurl|fetch|push|tagopt|prune|gh-resolved)|branch\..+\.(remote|pushremote|merge)|remote\.pushdefault|push\.default)$/;
const NOT_COPIED =
  /^(include|includeif|extensions|hook)\.|^core\.(bare|worktree|repositoryformatversion)$|^push\.followtags$|^remote\..+\.mirror$/;
const OVERRIDES: Setting[] = [
  ["core.hookspath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["submodule.recurse", "false"],
  ["push.recursesubmodules", "no"],
  ["fetch.recursesubmodules", "no"],
  ["protocol.ext.allow", "never"],
  ["maintenance.auto", "false"],
  ["gc.auto", "0"],
  // The real configuration is read-only, so `push -u` is not remembered.
  ["push.autosetupremote", "true"],
];
const OBJECT_ID = /^[\da-f]{40}([\da-f]{24})?$/;
const MOST_SHALLOW_BYTES = 2 ** 22;

/** The copy's configuration holds the user's own settings too. */
export const COPY_ENV = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** The folder that a remote's URL names, if it is on this machine. */
export function localPath(url: string, base: string): string | undefined {
  if (url.startsWith("file://")) return decodeURIComponent(url.replace(/^file:\/\/[^/]*/, ""));
  return /^[^/]*:/.test(url) ? undefined : path.resolve(base, expandHome(url));
}

/** Call it before the sandbox starts: a repository that appears later is the agent's. */
export async function findRepository(
  host: Host,
  workspace: string,
  settingsFile: string,
): Promise<Repository | undefined> {
  if (!host.find("git")) return undefined;
  const [places, list] = await Promise.all([
    host.query(
      ["git", "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"],
      workspace,
    ),
    host.query(["git", "config", "--list", "--null", "--show-origin"], workspace),
  ]);
  const [folder, top] = places?.split("\n") ?? [];
  if (!folder || !top) return undefined;
  const settings: Setting[] = [];
  const isTheUsers = new Map<string, boolean>();
  for (const [, origin = "", key = "", value = "true"] of (list ?? "").matchAll(
    /([^\0]*)\0([^\n\0]+)(?:\n([^\0]*))?\0/g,
  )) {
    const isTrusted = isTheUsers.getOrInsertComputed(
      origin,
      () => origin.startsWith("file:") && !host.isWritable(path.resolve(top, origin.slice("file:".length))),
    );
    if (key === "extensions.objectformat") settings.push([key, value]);
    if (!(HARMLESS.test(key) || (isTrusted && !NOT_COPIED.test(key)))) continue;
    const isRelativeUrl = /^remote\..+\.(push)?url$/.test(key) && value.startsWith(".");
    settings.push([key, isRelativeUrl ? path.resolve(top, value) : value]);
  }
  writeFileSync(settingsFile, configText(settings));
  return { folder: realPath(folder), settings, settingsFile };
}

export async function readRefs(host: Host, folder: string): Promise<Refs> {
  const kinds = ["refs/heads", "refs/tags", "refs/remotes", "refs/notes"];
  const env = { GIT_DIR: folder, GIT_COMMON_DIR: folder, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
  const format = "--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname)%(end)";
  const list = await host.query(["git", "for-each-ref", format, ...kinds], "/", env);
  if (list === undefined) throw new Error("Git cannot read the repository's branches.");
  return new Map(list.matchAll(/^(\S+) (\w+)$/gm).map(([, ref = "", commit = ""]) => [ref, commit]));
}

function configText(settings: Setting[]): string {
  return settings.map(([name, value]) => asConfig({ name, value })).join("");
}

async function shallowCommits(folder: string): Promise<string[]> {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  await using file = await open(path.join(folder, "shallow"), flags).catch(() => undefined);
  if (!file) return [];
  const { buffer, bytesRead } = await file.read(Buffer.alloc(MOST_SHALLOW_BYTES));
  return buffer
    .toString("latin1", 0, bytesRead)
    .split("\n")
    .filter((line) => OBJECT_ID.test(line));
}

/** Links to the objects alone: git would follow `objects/info/alternates`, and print the lines of any file there. */
function lendObjects({ folder }: Repository, lent: string): void {
  if (existsSync(lent)) return;
  mkdirSync(lent);
  const loose = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
  for (const name of ["pack", ...loose])
    symlinkSync(path.join(folder, "objects", name), path.join(lent, name));
}

/** Makes the empty folder `into` a copy of the repository as it is now, with no files checked out. */
export async function copyRepository(
  host: Host,
  repository: Repository,
  { into, head, isBare }: { into: string; head: string; isBare: boolean },
): Promise<Refs> {
  const isBranch = /^refs\/heads\/[^\s\p{Cc}]+$/u.test(head) && !head.includes("..");
  if (!isBranch && !OBJECT_ID.test(head)) throw new Error("The repository's HEAD is no branch or commit.");
  const [refs, shallow] = await Promise.all([
    readRefs(host, repository.folder),
    shallowCommits(repository.folder),
  ]);
  const lent = path.join(into, "..", "objects");
  lendObjects(repository, lent);
  const layout: Setting[] = [
    ["core.repositoryformatversion", "1"],
    ["core.bare", String(isBare)],
    ...repository.settings.filter(([key]) => key === "extensions.objectformat"),
    ["include.path", repository.settingsFile],
  ];
  const files = {
    HEAD: `${isBranch ? "ref: " : ""}${head}\n`,
    config: configText([...layout, ...OVERRIDES]),
    "packed-refs": Array.from(refs, ([ref, commit]) => `${commit} ${ref}\n`).join(""),
    "objects/info/alternates": `${lent}\n`,
    ...(shallow.length > 0 && { shallow: `${shallow.join("\n")}\n` }),
  };
  for (const name of ["refs", "objects/info"]) mkdirSync(path.join(into, ".git", name), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(into, ".git", name), text);
  return refs;
}
