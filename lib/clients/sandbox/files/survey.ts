import path from "node:path";
import { entriesOf } from "@/lib/clients/hook/paths";

/** Read by a shell, an editor, an agent or a manager of git hooks, which then runs what they say. */
const RUNS_LATER = new Set(
  `.bashrc .bash_profile .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .zlogin .envrc .gitconfig .gitmodules
  .ripgreprc .mcp.json .claude .codex .cursor .gemini .windsurf .opencode opencode.json .vscode .idea .zed .devcontainer
  .exrc .nvim.lua .dir-locals.el .husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml lefthook-local.yml`.split(
    /\s+/,
  ),
);
/** The walk is paid for at every start and exit, so it takes the folders nearest to the top. */
const MOST_FOLDERS = 500;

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
  const visit = (folder: string, isInGit: boolean): void => {
    const entries = entriesOf(folder);
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    const hasFolder = (name: string): boolean =>
      entries.some((entry) => entry.name === name && entry.isDirectory());
    if (path.basename(folder) === ".git" || (has("HEAD") && (has("objects") || has("commondir")))) {
      found.gitFolders.push(folder);
      // Submodules and worktrees do not wait their turn, so the limit leaves none out.
      for (const name of ["modules", "worktrees"].filter(hasFolder)) visit(path.join(folder, name), true);
      if (folder !== workspace) return;
    }
    for (const entry of entries) {
      const { name } = entry;
      if (isInGit) {
        if (entry.isDirectory()) visit(path.join(folder, name), true);
      } else if (RUNS_LATER.has(name.toLowerCase()) || (name === ".git" && !entry.isDirectory())) {
        found.settings.push(path.join(folder, name));
      } else if (queue.length < MOST_FOLDERS && entry.isDirectory() && name !== "node_modules")
        queue.push(path.join(folder, name));
    }
  };
  for (const folder of queue) visit(folder, false);
  return found;
}
