import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import type { Json } from "@/lib/core/schema/common";
import { isObject, type ToolUse } from "./event";
import { expandHome, realPath, under } from "./real-path";
import type { ShellReading } from "./shell";

/** A name that a tool use may open. */
export interface Touch {
  name: string;
  cwd: string;
  /** Whether it may reach everything below, as a search or a move does. */
  deep?: boolean;
  /** For a search that prints what files hold: whether it reads the file at this relative path. */
  reads?: (file: string) => boolean;
}

const PATH_KEY = /(path|file|filename|dir|directory|folder|^source|^destination|^target)s?$/i;
const WILDCARD = /[*?[{]|[+@!]\(/;
const RECURSIVE_PROGRAM = /^(rg|ag|ack|find|fd|tar|zip|7z|rsync|scp|cp|mv|rm|ln|chmod|chown)$/;
const TAKES_VALUE = /^(-[a-zA-Z]*[ABCm]|-[egt]|--type|--glob)$/;
const MOST_FOLDERS = 16;

/** A pattern reaches all that is below its last plain folder, and anything at all if it can climb from there. */
function globTouch(pattern: string, cwd: string): Touch {
  const wildcard = pattern.search(WILDCARD);
  if (wildcard < 0) return { name: pattern, cwd, deep: true };
  const cut = Math.max(pattern.lastIndexOf("/", wildcard), pattern.lastIndexOf(path.sep, wildcard)) + 1;
  const rest = pattern.slice(cut);
  const climbs = /(^|[/{,])\.\.($|[/},])/.test(rest) || (cut === 0 && /^\{(.*,)?[/~]/.test(rest));
  return { name: climbs ? path.parse(cwd).root : pattern.slice(0, cut), cwd, deep: true };
}

/** Only a filter on the file's ending is understood. Any other may select any file, also a hidden one. */
function filterOf(globs: string[], readsHidden: boolean): Touch["reads"] {
  if (globs.length === 0) return (file) => readsHidden || !/(^|[\\/])\./.test(file);
  const endings = globs.map((glob) => /^(?:\*\*\/)?\*\.(\w+|\{[\w,]+\})$/.exec(glob)?.[1]?.match(/\w+/g));
  return (file) => endings.some((list) => !list || list.some((ending) => file.endsWith(`.${ending}`)));
}

/** The arguments of grep or rg. An option's value is joined to it, as in `-g=*.ts`. */
function splitSearch(args: string[]): { options: string[]; operands: string[] } {
  const [options, operands]: [string[], string[]] = [[], []];
  const words = args.values();
  for (const word of words) {
    if (word === "--") operands.push(...words);
    else if (!/^-./.test(word)) operands.push(word);
    else options.push(TAKES_VALUE.test(word) ? `${word}=${words.next().value}` : word);
  }
  return { options, operands };
}

function searchTouches(program: string, args: string[], cwd: string): Touch[] {
  const { options, operands } = splitSearch(args);
  const has = (pattern: RegExp): boolean => options.some((option) => pattern.test(option));
  const names = operands.slice(has(/^-\w*[ef]|^--(reg|fil)/) ? 0 : 1);
  if (program === "grep" && !has(/^-\w*r|^--(rec|der)/i)) return names.map((name) => ({ name, cwd }));
  const globs = options.flatMap((option) => /^(?:-g|--glob|--include)=(.*)/.exec(option)?.[1] ?? []);
  // With an exclusion first, grep reads every file that no filter names. A type can select hidden files.
  const reads = has(/^(--exclude|-t|--type)=/) ? () => true : filterOf(globs, program === "grep");
  return (names.length > 0 ? names : ["."]).map((name) => ({ name, cwd, deep: true, reads }));
}

function commandTouches([program = "", ...args]: string[], cwd: string): Touch[] {
  if (program === "echo") return [];
  const exists = (word: string): boolean => existsSync(under(cwd, word));
  // Some programs take what follows their first file for files too.
  const optionFiles = args
    .filter((word) => word.startsWith("-") && exists(word))
    .map((name) => ({ name, cwd }));
  if (program === "grep" || program === "rg") return [...searchTouches(program, args, cwd), ...optionFiles];
  const deep = RECURSIVE_PROGRAM.test(program);
  const names = args.filter((word) => exists(word) || /^(?!-).*[/\\.~:]/.test(word));
  return names.map((word) => ({ name: word.replace(/^\$(HOME|\{HOME\})/, homedir()), cwd, deep }));
}

/** Git obeys the config of any folder that looks like a repository, and a checkout can hold such a folder. */
function isInBareRepository(folder: string): boolean {
  const parent = path.dirname(folder);
  if (existsSync(path.join(folder, ".git"))) return false;
  return existsSync(path.join(folder, "HEAD")) || (parent !== folder && isInBareRepository(parent));
}

/** A `cd` may fail or be skipped, so each later word is read from every folder that the shell could be in. */
export function shellTouches(shell: ShellReading, cwd: string): { touches: Touch[]; isComplete: boolean } {
  const folders = new Set([cwd]);
  const touches: Touch[] = [];
  for (const words of shell.commands) {
    for (const folder of [...folders]) {
      touches.push(...commandTouches(words, folder));
      if (words[0] !== "cd" || folders.size > MOST_FOLDERS) continue;
      const entered = under(folder, expandHome(words[1] ?? "~"));
      folders.add(path.resolve(entered)).add(realPath(entered));
    }
  }
  for (const folder of folders)
    touches.push(...[".", ...shell.redirected].map((name) => ({ name, cwd: folder })));
  const runsGit = shell.commands.some(([program]) => program === "git" || program === "gh");
  const isComplete = folders.size <= MOST_FOLDERS && !(runsGit && folders.values().some(isInBareRepository));
  return { touches, isComplete };
}

/** Each text inside `value`, with the nearest key above it. */
function* textsIn(value: Json, key = ""): Generator<{ key: string; text: string }> {
  if (Array.isArray(value)) for (const item of value) yield* textsIn(item, key);
  else if (isObject(value)) for (const [name, item] of Object.entries(value)) yield* textsIn(item, name);
  else if (typeof value === "string") yield { key, text: value };
}

/** Goes by the names of the arguments, so that it covers MCP tools too. */
export function* argumentTouches({ tool, input, cwd }: ToolUse): Generator<Touch> {
  if (tool === "Glob" || tool === "Grep") {
    const folder = under(cwd, expandHome(String(input.path ?? "").trim()));
    if (tool === "Glob") return yield globTouch(String(input.pattern ?? ""), folder);
    const globs = input.glob ? [String(input.glob)] : [];
    const reads = input.output_mode === "content" ? filterOf(globs, true) : undefined;
    yield { name: folder, cwd, deep: true, reads };
    return yield* globs.map((glob) => globTouch(glob, folder));
  }
  for (const { key, text } of textsIn(input)) {
    if (PATH_KEY.test(key)) yield { name: text, cwd, deep: true };
    if (/ur[il]s?$/i.test(key) && /^\s*file:/i.test(text)) {
      yield { name: decodeURIComponent(new URL(text).pathname), cwd, deep: true };
    }
  }
}
