import path from "node:path";
import { entriesOf } from "./paths";

/** Read by a shell, an editor, an agent or a manager of git hooks, which then runs what they say. */
const RUNS_LATER = new Set(
  `.bashrc .bash_profile .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .zlogin .envrc .gitconfig .gitmodules
  .ripgreprc .mcp.json .claude .codex .cursor .gemini .windsurf .opencode opencode.json .vscode .idea .zed .devcontainer
  .exrc .nvim.lua .dir-locals.el .husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml lefthook-local.yml`.split(
    /\s+/,
  ),
);
/** The walk is paid for at every start and exit, so it takes the folders nearest to the top. */
export const MOST_FOLDERS = 3000;

export interface Survey {
  /** Files and folders with one of those names, and each `.git` that only points to a git folder. */
  settings: string[];
  /** Where git keeps the config and hooks of a repository, a submodule or a worktree. */
  gitFolders: string[];
}

/** Follows no link, and leaves out `node_modules`. */
export function survey(workspace: string): Survey {
  const found: Survey = { settings: [], gitFolders: [] };
  const queue = [workspace];
  for (const folder of queue.values().take(MOST_FOLDERS)) {
    const entries = entriesOf(folder);
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (path.basename(folder) === ".git" || (has("HEAD") && (has("objects") || has("commondir")))) {
      found.gitFolders.push(folder);
      queue.push(path.join(folder, "modules"), path.join(folder, "worktrees"));
      if (folder !== workspace) continue;
    }
    for (const entry of entries) {
      const { name } = entry;
      if (RUNS_LATER.has(name.toLowerCase()) || (name === ".git" && !entry.isDirectory())) {
        found.settings.push(path.join(folder, name));
      } else if (entry.isDirectory() && name !== "node_modules") queue.push(path.join(folder, name));
    }
  }
  return found;
}
