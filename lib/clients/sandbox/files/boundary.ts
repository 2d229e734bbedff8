import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import type { Login } from "@/lib/clients/hook/login";
import { entriesOf, isWithin, namesUnder } from "@/lib/clients/hook/paths";
import { realPath } from "@/lib/clients/hook/real-path";
import { packageRoot } from "@/lib/shared/package-root";
import { StartupError } from "@/lib/shared/startup-error";
import { namedByGit } from "./git";
import { credentialStores, ownFolders } from "./secrets";
import { survey } from "./survey";

/** Guarded at the top of the workspace even while they do not exist. The runtime insists on most of them. */
const ALWAYS = `
  .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .gitconfig .gitmodules .ripgreprc .mcp.json
  .claude .claude/agents .claude/commands .codex .cursor .gemini .vscode .idea .zed`;
/**
 * `commondir` would point git to another folder's config and hooks. `config.lock` keeps git outside the sandbox from
 * replacing `config`, which would lift its guard.
 */
const IN_GIT_FOLDER = "hooks config config.lock config.worktree commondir";

/** Absolute paths, none of them a pattern. */
export interface Paths {
  writable: string[];
  unwritable: string[];
  unreadable: string[];
}

export interface Boundary extends Paths {
  gitFolders: string[];
  /** The user's own list of files for git to ignore, if the settings name one. */
  ignoreFile: string | undefined;
}

/** The workspace's real path, unless the boundary could not hold there. */
export function checkWorkspace(given: string, login: Login): string {
  const workspace = realPath(path.resolve(given));
  if (!existsSync(workspace) || !statSync(workspace).isDirectory()) {
    throw new StartupError(`The workspace ${workspace} is not a folder.`);
  }
  const home = realPath(homedir());
  const advice = "Start in a project's folder, or name one with --workspace.";
  if (namesUnder(home, ".config .local/bin .local/share Library").some((file) => isWithin(file, workspace))) {
    throw new StartupError(
      `The workspace ${workspace} holds your home folder or its settings, where too much runs later outside the sandbox. ${advice}`,
    );
  }
  const own = ownFolders(login).find((folder) => isWithin(workspace, realPath(folder)));
  if (own) throw new StartupError(`The workspace lies in ${own}, which is Countersign's own. ${advice}`);
  return workspace;
}

/** What the next `countersign` command will load, with the packages that it depends on. */
function ownProgram(): string[] {
  const root = packageRoot();
  const installedIn = /^.*?[\\/]node_modules(?=[\\/])/.exec(root)?.[0];
  return [process.execPath, ...(installedIn ? [installedIn] : namesUnder(root, "dist node_modules"))];
}

/** `passed` names the variables that the command is given. */
export function drawBoundary(
  { workspace, login }: { workspace: string; login: Login },
  more: Paths,
  { git, passed }: { git: string | undefined; passed: string[] },
): Boundary {
  const { settings, gitFolders } = survey(workspace);
  const { files, ignoreFile } = namedByGit(git, workspace, gitFolders);
  const ofGit = [...gitFolders.flatMap((folder) => namesUnder(folder, IN_GIT_FOLDER)), ...files];
  // A hook is often a link to a script that is kept with the code.
  const linked = [...ofGit, ...settings].flatMap((folder) =>
    entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() ? path.join(folder, entry.name) : [])),
  );
  const own = ownFolders(login).map((folder) => realPath(folder));
  const writable = [workspace, ...more.writable];
  const stores = credentialStores(login, workspace, passed).filter(
    (store) => existsSync(store) && !more.writable.some((folder) => isWithin(store, folder)),
  );
  const guarded = [
    ...namesUnder(workspace, ALWAYS),
    ...settings,
    ...ofGit,
    ...linked,
    ...own,
    ...ownProgram(),
  ];
  const isInReach = (file: string): boolean =>
    writable.some((folder) => isWithin(file, folder) || isWithin(realPath(file), folder));
  return {
    writable,
    unwritable: [...new Set([...guarded.filter(isInReach), ...more.unwritable])],
    unreadable: [...own, ...stores, ...more.unreadable],
    gitFolders,
    ignoreFile,
  };
}
