// The files and folders on this machine that mean something to the gate, by their real paths.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { CREDENTIAL_FILE, SAMPLE_FILE } from "@/lib/core/policy/starters/coding-files";
import type { HookContext } from "./context";
import type { ToolUse } from "./event";
import { configFolder, DEFAULT_DATA_FOLDER } from "./files";
import { entriesOf, isWithin } from "./paths";
import { expandHome, realPath } from "./real-path";

const START_UP_FILES =
  ".profile .bashrc .bash_profile .bash_aliases .zshrc .zshenv .zprofile .config/fish .gitconfig .config/git";
/** How many of a folder's entries are looked at, nearest first, for credentials that a search would print. */
const MOST_ENTRIES = 20_000;

function real(names: (string | undefined)[], from = ""): string[] {
  return [...new Set(names)].flatMap((name) => (name ? realPath(path.resolve(from, expandHome(name))) : []));
}

/** As `isWithin`, on a file system that may ignore case. */
export function mayBeWithin(file: string, folder: string): boolean {
  return isWithin(file.normalize().toLowerCase(), folder.normalize().toLowerCase());
}

function claudeFolder({ env }: HookContext): string {
  return env?.CLAUDE_CONFIG_DIR || path.join(homedir(), ".claude");
}

export function workspaceOf(use: ToolUse, { sandbox, env }: HookContext): string {
  return realPath(path.resolve(sandbox?.workspace ?? (use.root || env?.CLAUDE_PROJECT_DIR || use.cwd)));
}

/** The workspace and Claude Code's own notes. A home folder is no workspace: too much in it runs later. */
export function insideFolders(workspace: string, use: ToolUse, context: HookContext): string[] {
  const own = real([path.join(claudeFolder(context), "plans"), ...(use.ownFolders ?? [])]);
  return [workspace, ...own].filter((folder) => !isWithin(realPath(homedir()), folder));
}

/** What would let an agent approve its own calls or speak for the user. */
export function keyFolders({ login, stateFolder, env }: HookContext): string[] {
  return real([configFolder(), stateFolder, DEFAULT_DATA_FOLDER, env?.COUNTERSIGN_DATA_DIR, login.dataDir]);
}

/** They say which hooks run, and may hold tokens. */
export function userSettings(context: HookContext): string[] {
  const state = path.join(context.env?.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");
  return real(["settings.json", "settings.local.json", state], claudeFolder(context));
}

/** A change to one of these could switch the hook off, or forge a typed prompt. */
export function hookFiles(workspace: string, use: ToolUse, { program }: HookContext): string[] {
  const folder = program && path.dirname(realPath(program));
  return real([".claude/settings.json", ".claude/settings.local.json", folder, use.transcript], workspace);
}

function hooksPathsIn(config: string): string[] {
  try {
    const lines = readFileSync(config, "utf8").matchAll(/^\s*hooksPath\s*=\s*"?([^"\r\n]+)/gim);
    return [...lines].map(([, folder = ""]) => folder.trim());
  } catch {
    return [];
  }
}

/** What runs later under a name that no pattern could know: the targets of links, git's hooks, and programs on PATH. */
export function runningLater(workspace: string, { env, sandbox }: HookContext): string[] {
  // In a sandbox the workspace is the agent's, so nothing in it is opened. The boundary protects these itself.
  if (sandbox) return [];
  const configs = [path.join(workspace, ".git", "config"), path.join(homedir(), ".gitconfig")];
  const hookFolders = real([".git/hooks", ...configs.flatMap(hooksPathsIn)], workspace);
  const hooks = hookFolders.flatMap((folder) =>
    entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() ? path.join(folder, entry.name) : [])),
  );
  const programs = env?.PATH?.split(path.delimiter).filter((folder) => path.isAbsolute(folder)) ?? [];
  return [
    ...hookFolders,
    ...real([...hooks, ...programs, ".git", ".claude", ".mcp.json"], workspace),
    ...real(START_UP_FILES.split(" "), homedir()),
  ];
}

/** The files below a folder that are named like credentials, relative to it. */
export function credentialsBelow(top: string): string[] {
  const [credential, sample] = [new RegExp(CREDENTIAL_FILE, "i"), new RegExp(SAMPLE_FILE, "i")];
  const folders = [""];
  const found: string[] = [];
  let seen = 0;
  for (const folder of folders) {
    if (seen > MOST_ENTRIES) break;
    for (const entry of entriesOf(path.join(top, folder))) {
      seen++;
      const file = folder ? folder + path.sep + entry.name : entry.name;
      if (entry.isDirectory() && entry.name !== "node_modules" && entry.name !== ".git") folders.push(file);
      if (entry.isFile() && credential.test(file) && !sample.test(file)) found.push(file);
    }
  }
  return found;
}
