import path from "node:path";
import type { HookContext } from "./context";
import { EDITORS, type ToolUse } from "./event";
import { isWithin } from "./paths";
import {
  credentialsBelow,
  hookFiles,
  insideFolders,
  keyFolders,
  mayBeWithin,
  runningLater,
  userSettings,
  workspaceOf,
} from "./places";
import { readingsOf } from "./real-path";
import type { ShellReading } from "./shell";
import { argumentTouches, shellTouches, type Touch } from "./touches";

export type PathFact = {
  real: string;
  /** Relative to the workspace if it is inside. A link is listed under its own name as well. */
  name: string;
  inside: boolean;
  runs_later?: true;
};

/** What the hook states with a call. docs/claude-code.md describes each. */
export type Facts = {
  sandboxed: boolean;
  workspace: string;
  paths: PathFact[];
  commands?: { words: string[]; line: string }[];
  sensitive?: string;
  refused?: string;
};

type Reached = Touch & { real: string; written: string };

const READERS = ["Read", "Glob", "Grep"];
/** Any project's, and the managed ones, wherever the system keeps them. */
const SETTINGS = /[\\/]\.claude[\\/]settings(\.local)?\.json$|[\\/]claude-?code[\\/]managed-(settings|mcp)/i;
const SET_UP_COMMAND = /^(npx )?\S*countersign(\.js)? (hook|admin)\b/;
/** Of the 64 KiB that facts may take, for paths and for commands each. */
const MOST_BYTES = 30_000;
const MOST_CREDENTIALS = 5;

function fits(value: object): boolean {
  return Buffer.byteLength(JSON.stringify(value)) <= MOST_BYTES;
}

async function shellOf({ tool, input }: ToolUse): Promise<ShellReading | undefined> {
  const command = input.command ?? input.cmd ?? input.script;
  if (typeof command !== "string") return undefined;
  const shell = (await import("./shell")).readShell(command);
  // Other tools' commands are only searched for paths, since they may not be for Bash.
  return { ...shell, isPlain: shell.isPlain && (tool === "Bash" || tool === "Monitor") };
}

function lineOf(words: string[]): string {
  return words.map((word) => (/^[^\s"]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

function pathFacts(reached: Reached[], workspace: string, use: ToolUse, context: HookContext): PathFact[] {
  const folders = insideFolders(workspace, use, context);
  const later = EDITORS.includes(use.tool) ? runningLater(workspace, context) : [];
  const facts = new Map<string, PathFact>();
  const below = new Map<string, string[]>();
  const add = (real: string, named: string): void => {
    const top = folders.find((folder) => isWithin(named, folder));
    const name = top ? path.relative(top, named) || "." : named;
    const inside = folders.some((folder) => isWithin(real, folder));
    const runsLater = later.some((place) => mayBeWithin(real, place) && !isWithin(workspace, place));
    facts.set(`${real}\0${name}`, { real, name, inside, ...(runsLater && { runs_later: true }) });
  };
  for (const { real, written, reads } of reached) {
    add(real, real);
    add(real, written);
    if (!reads || context.sandbox || !isWithin(real, workspace)) continue;
    for (const file of below
      .getOrInsertComputed(real, credentialsBelow)
      .filter(reads)
      .slice(0, MOST_CREDENTIALS))
      add(path.join(real, file), path.join(real, file));
  }
  const { root } = path.parse(workspace);
  // Too many to list count as anywhere at all.
  return fits([...facts.values()]) ? [...facts.values()] : [{ real: root, name: root, inside: false }];
}

/** How near the tool use comes to the gate's own workings. */
function nearness(
  reached: Reached[],
  shell: ShellReading | undefined,
  workspace: string,
  use: ToolUse,
  context: HookContext,
): Pick<Facts, "refused" | "sensitive"> {
  const touches = (places: string[]): boolean =>
    reached.some(({ real }) => places.some((place) => mayBeWithin(real, place)));
  const keys = keyFolders(context);
  if (touches(keys)) return { refused: "Countersign's key or data" };
  if (reached.some(({ real, deep }) => deep && keys.some((key) => mayBeWithin(key, real))))
    return {
      [use.tool === "Grep" ? "refused" : "sensitive"]: "a folder that holds Countersign's key or data",
    };
  if (touches(userSettings(context))) return { sensitive: "Claude Code's settings" };
  if (shell?.commands.some((words) => SET_UP_COMMAND.test(lineOf(words))))
    return { sensitive: "Countersign's set-up" };
  if (shell?.commands.flat().some((word) => keys.some((key) => word.includes(key))))
    return { sensitive: "Countersign's key or data" };
  // Whether a plain command changes what it names is for the policy to say.
  if (READERS.includes(use.tool) || shell?.isPlain) return {};
  const isSettings = reached.some(({ real, written }) => SETTINGS.test(real) || SETTINGS.test(written));
  return isSettings || touches(hookFiles(workspace, use, context)) ? { sensitive: "the hook's set-up" } : {};
}

/** Looks at the file system as it is now, so the same tool use can have other facts a moment later. */
export async function loadFacts(use: ToolUse, context: HookContext): Promise<Facts> {
  const sandboxed = Boolean(context.sandbox);
  const workspace = workspaceOf(use, context);
  const shell = await shellOf(use);
  // A sandbox bounds a command whatever it names.
  const ofShell = shell && !sandboxed ? shellTouches(shell, use.cwd) : { touches: [], isComplete: true };
  const reached = [...argumentTouches(use), ...ofShell.touches].flatMap((touch) =>
    readingsOf(touch.name, touch.cwd).map((reading) => ({ ...touch, ...reading })),
  );
  const commands = shell?.commands.map((words) => ({ words, line: lineOf(words) })) ?? [];
  return {
    sandboxed,
    workspace,
    paths: pathFacts(reached, workspace, use, context),
    ...(shell?.isPlain && ofShell.isComplete && fits(commands) && { commands }),
    ...nearness(reached, sandboxed ? undefined : shell, workspace, use, context),
  };
}
