import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { entriesOf, textOf } from "@/lib/clients/hook/paths";
import { expandHome } from "@/lib/clients/hook/real-path";

interface Setting {
  file: string;
  name: string;
  value: string;
}

/** What `git init`, `clone` and `commit` need, none of which names a program. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf)|extensions\.(objectformat|refstorage)|user\.(name|email)|remote\..+\.(url|fetch)|branch\..+\.(remote|merge)|submodule\..+\.(url|active))$/;
const SET_ASIDE = ".from-sandbox";

/** Reading settings runs nothing. Without git there are none. */
function readSettings(git: string | undefined, cwd: string, ...source: string[]): Setting[] {
  if (!git) return [];
  const args = ["config", ...source, "--list", "--null", "--show-origin"];
  const { stdout } = spawnSync(git, args, { cwd, encoding: "utf8", timeout: 2000 });
  return [...(stdout ?? "").matchAll(/file:([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)].map(
    ([, file = "", name = "", value = ""]) => ({ file, name, value }),
  );
}

function topOf(folder: string): string | undefined {
  if (existsSync(path.join(folder, ".git"))) return folder;
  return folder === path.dirname(folder) ? undefined : topOf(path.dirname(folder));
}

/** Files that git's settings name and that it would read or run, and the user's own list of ignored files. */
export function namedByGit(
  git: string | undefined,
  workspace: string,
  gitFolders: string[],
): { files: string[]; ignoreFile: string | undefined } {
  const top = topOf(workspace) ?? workspace;
  const all = readSettings(git, top).map((setting) => ({ ...setting, tree: top }));
  const ignoreFile = all.findLast(({ name }) => name === "core.excludesfile")?.value;
  const pointers: string[] = [];
  for (const folder of gitFolders) {
    const config = path.join(folder, "config");
    const text = textOf(config);
    // A submodule may lie deeper than the survey goes.
    const [, checkout] = /^\s*worktree = ([^"\n]+)$/m.exec(text) ?? [];
    const pointer = checkout && path.resolve(folder, checkout, ".git");
    if (pointer && textOf(pointer)) pointers.push(pointer);
    if (folder === path.join(top, ".git") || !/hookspath|include|fsmonitor/i.test(text)) continue;
    const settings = readSettings(git, "/", "--file", config, "--includes");
    const named = settings.findLast(({ name }) => name === "core.worktree")?.value;
    const tree = path.resolve(folder, named ?? (path.basename(folder) === ".git" ? ".." : "."));
    all.push(...settings.map((setting) => ({ ...setting, tree })));
  }
  const files = all.flatMap(({ file, name, value, tree }) => {
    const source = path.resolve(tree, file);
    if (!value) return source;
    if (/^include(if\..+)?\.path$/.test(name)) return path.resolve(path.dirname(source), expandHome(value));
    const isProgram = name === "core.fsmonitor" && value.includes("/");
    return name === "core.hookspath" || isProgram ? path.resolve(tree, expandHome(value)) : source;
  });
  return {
    files: [...new Set([...files, ...pointers])],
    ignoreFile: ignoreFile && path.resolve(top, expandHome(ignoreFile)),
  };
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

export function asConfig({ name, value }: Pick<Setting, "name" | "value">): string {
  const [section, ...rest] = name.split(".");
  const key = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join("."))}` : ""}]\n\t${key} = ${quoted(value)}\n`;
}

/**
 * No mount can guard a repository that the command makes, so afterwards its hooks and any config that could name a
 * program are renamed. Returns their new names.
 */
export function disarm(git: string | undefined, folder: string): string[] {
  const setAside = (file: string): string => {
    let name = file + SET_ASIDE;
    while (lstatSync(name, { throwIfNoEntry: false })) name += "~";
    renameSync(file, name);
    return name;
  };
  const moved: string[] = [];
  for (const entry of entriesOf(folder)) {
    const file = path.join(folder, entry.name);
    if (entry.name === "hooks") {
      const isLive = entriesOf(file).some(({ name }) => !name.endsWith(".sample"));
      if (isLive || entry.isSymbolicLink()) moved.push(setAside(file));
    } else if (entry.name === "commondir") {
      // A worktree's leads to the repository that holds it.
      const isUsual = path.basename(path.dirname(folder)) === "worktrees" && textOf(file).trim() === "../..";
      if (!isUsual || !entry.isFile()) moved.push(setAside(file));
    } else if (entry.name === "config" || entry.name === "config.worktree") {
      const settings = entry.isFile() ? readSettings(git, "/", "--file", file) : [];
      const kept = settings.filter(({ name }) => HARMLESS.test(name));
      if (entry.isDirectory() || (kept.length > 0 && kept.length === settings.length)) continue;
      moved.push(setAside(file));
      writeFileSync(file, kept.map(asConfig).join(""), { flag: "wx" });
    }
  }
  return moved;
}
