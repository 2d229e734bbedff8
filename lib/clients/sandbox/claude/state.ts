import {
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import envPaths from "env-paths";
import { isObject } from "@/lib/clients/hook/event";
import { nameFor } from "@/lib/clients/hook/files";
import type { JsonObject } from "@/lib/core/schema/common";

// Claude Code keeps its state beside what it runs: `~/.claude.json` holds MCP servers and trust, and `~/.claude`
// holds shell snapshots, hooks and plugins. So the sandbox writes to neither, and has a folder of its own.

export const STATE_FOLDERS = envPaths("countersign-claude", { suffix: "" }).data;
/** What the user has set up, which the sandbox reads through links. */
const SHARED = [
  "settings.json",
  "keybindings.json",
  "CLAUDE.md",
  "rules",
  "agents",
  "commands",
  "skills",
  "output-styles",
  "themes",
  "workflows",
  "hooks",
  "plugins",
];
const CREDENTIALS = ".credentials.json";

export interface ClaudeState {
  /** The sandbox's `CLAUDE_CONFIG_DIR`. */
  folder: string;
  /** Where it saves its login. All workspaces share it, since renewing a login can void its copies. */
  loginFolder: string;
  /** Runs before each shell command, since the user's start-up files may have put other folders first on PATH. */
  shellStart: string;
}

export function usersFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || path.join(homedir(), ".claude");
}

/** Empty if the file is missing or damaged. The sandbox may have left a link or a pipe under its name. */
export function readObject(file: string, flags = 0): JsonObject {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | flags);
    const value = JSON.parse(new TextDecoder().decode(readFileSync(descriptor)));
    return isObject(value) ? value : {};
  } catch {
    return {};
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export const objectAt = (parent: JsonObject, name: string): JsonObject =>
  isObject(parent[name]) ? parent[name] : {};

/** Never writes through a link that the sandbox has left. */
function replace(file: string, text: string): void {
  rmSync(file, { recursive: true, force: true });
  writeFileSync(file, text, { flag: "wx", mode: 0o600 });
}

/** Begins as the user's own, and takes the MCP servers that they have added since. */
function refreshStateFile(file: string, workspace: string, key: string): void {
  const users = readObject(path.join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"));
  const own = readObject(file, constants.O_NOFOLLOW);
  const merge = (first: JsonObject, later: JsonObject): JsonObject => ({
    ...first,
    ...later,
    mcpServers: { ...objectAt(later, "mcpServers"), ...objectAt(first, "mcpServers") },
  });
  const projects = { ...objectAt(users, "projects"), ...objectAt(own, "projects") };
  projects[workspace] = merge(
    objectAt(objectAt(users, "projects"), workspace),
    objectAt(projects, workspace),
  );
  // An MCP server's entry may hold Countersign's key.
  replace(file, JSON.stringify({ ...merge(users, own), projects }).replaceAll(key, ""));
}

/** Begins as the user's login for the model, without the tokens of MCP servers that are saved beside it. */
function prepareLogin(): string {
  const folder = path.join(STATE_FOLDERS, "login");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = path.join(folder, CREDENTIALS);
  const { claudeAiOauth } = readObject(path.join(usersFolder(), CREDENTIALS));
  if (claudeAiOauth && !existsSync(file)) replace(file, JSON.stringify({ claudeAiOauth }));
  return folder;
}

/** Each workspace has its own, so that an agent in one leaves nothing for an agent in another. */
export function prepareState(workspace: string, key: string): ClaudeState {
  const folder = path.join(STATE_FOLDERS, nameFor(workspace));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  refreshStateFile(path.join(folder, ".claude.json"), workspace, key);
  for (const name of SHARED) {
    const original = path.join(usersFolder(), name);
    if (!existsSync(original)) continue;
    rmSync(path.join(folder, name), { recursive: true, force: true });
    symlinkSync(original, path.join(folder, name));
  }
  const shellStart = path.join(folder, "shell-start.sh");
  replace(shellStart, 'export PATH="$COUNTERSIGN_STAND_INS:$PATH"\n');
  return { folder, shellStart, loginFolder: prepareLogin() };
}
