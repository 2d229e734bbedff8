import { homedir } from "node:os";
import path from "node:path";
import type { Json } from "@/lib/core/schema/common";
import { isObject, type ToolUse } from "./event";
import { expandHome, under } from "./real-path";

export interface Touch {
  name: string;
  cwd: string;
  /** Whether it reaches everything below, as a search or a move does. */
  deep: boolean;
}

const PATH_KEY = /(path|file|filename|dir|directory|folder|^source|^destination|^target)s?$/i;
const COMMAND_KEY = /^(command|cmd|script)$/i;
const WILDCARD = /[*?[{]|[+@!]\(/;
const RECURSIVE_PROGRAM = /^(rg|ag|ack|find|fd|tar|zip|7z|rsync|scp|cp|mv|rm|ln|chmod|chown)$/;

/** A pattern reaches all that is below its last plain folder, and anything at all if it can climb from there. */
function globTouch(pattern: string, cwd: string): Touch {
  const wildcard = pattern.search(WILDCARD);
  if (wildcard < 0) return { name: pattern, cwd, deep: true };
  const cut = Math.max(pattern.lastIndexOf("/", wildcard), pattern.lastIndexOf(path.sep, wildcard)) + 1;
  const rest = pattern.slice(cut);
  const climbs = /(^|[/{,])\.\.($|[/},])/.test(rest) || (cut === 0 && /^\{(.*,)?[/~]/.test(rest));
  return { name: climbs ? path.parse(cwd).root : pattern.slice(0, cut), cwd, deep: true };
}

/** Reads a command as words. It does not run it, so a path that the command computes goes unseen. */
function* commandTouches(command: string, startIn: string): Generator<Touch> {
  const expanded = command.replace(/\$\{?(\w+)\}?/g, (whole, name: string) =>
    name === "HOME" ? homedir() : (process.env[name] ?? whole),
  );
  let cwd = startIn;
  for (const simple of expanded.split(/[;&|\n()`]+/)) {
    const quoted = simple.match(/(?:"[^"]*"|'[^']*'|\\.|[^\s<>="'])+/g) ?? [];
    // Both ways, for a path with spaces in it and for a command inside quotes.
    const words = [...quoted, ...simple.split(/[\s<>=,]+/)]
      .map((word) => word.replace(path.sep === "/" ? /["'\\]/g : /["']/g, "").replace(/^@/, ""))
      .filter(Boolean);
    const deep =
      words.some((word) => RECURSIVE_PROGRAM.test(word)) ||
      (words.includes("grep") && words.some((word) => /^-(\w*r|-recursive)/i.test(word)));
    for (const name of new Set(words)) {
      const isPattern = WILDCARD.test(name) && name.includes("/") && !name.startsWith("/*");
      yield isPattern ? globTouch(name, cwd) : { name, cwd, deep };
    }
    if (words[0] === "cd" || words[0] === "pushd") {
      const entered = path.resolve(cwd, expandHome(quoted.length > 1 ? (words[1] ?? "") : "~"));
      if (entered.length < 1024) cwd = entered;
    }
  }
}

/** Each plain value inside `value`, with the nearest key above it. */
function* valuesIn(value: Json, key = ""): Generator<{ key: string; value: string | number | boolean }> {
  if (Array.isArray(value)) for (const item of value) yield* valuesIn(item, key);
  else if (isObject(value)) for (const [name, item] of Object.entries(value)) yield* valuesIn(item, name);
  else if (value !== null) yield { key, value };
}

export function commandsOf({ input }: ToolUse): string[] {
  return [...valuesIn(input)].flatMap(({ key, value }) => (COMMAND_KEY.test(key) ? [String(value)] : []));
}

/** Goes by the names of the arguments, so that it covers MCP tools too. */
export function* touchesOf(use: ToolUse): Generator<Touch> {
  const { tool, input, cwd } = use;
  if (tool === "Glob" || tool === "Grep") {
    const folder = under(cwd, expandHome(String(input.path ?? "").trim()));
    if (tool === "Glob") return yield globTouch(String(input.pattern ?? ""), folder);
    yield { name: folder, cwd, deep: true };
    if (input.glob) yield globTouch(String(input.glob), folder);
    return;
  }
  for (const { key, value } of valuesIn(input)) {
    if (typeof value !== "string") continue;
    if (PATH_KEY.test(key)) yield { name: value, cwd, deep: true };
    if (/ur[il]s?$/i.test(key) && /^\s*file:/i.test(value)) {
      yield { name: decodeURIComponent(new URL(value).pathname), cwd, deep: true };
    }
  }
  for (const command of commandsOf(use)) yield* commandTouches(command, cwd);
}
