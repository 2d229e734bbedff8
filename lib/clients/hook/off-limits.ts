import { homedir } from "node:os";
import path from "node:path";
import type { ToolUse } from "./event";
import { DEFAULT_DATA_FOLDER, HOOK_FOLDER } from "./files";
import { readingsOf, realPath } from "./real-path";
import { commandsOf, touchesOf } from "./touched-paths";

const SETTINGS = "Claude Code's settings";
/** Any project's, and the managed ones, wherever the system keeps them. */
const SETTINGS_BY_NAME = /\/\.claude\/settings(\.local)?\.json$|\/claude-?code\/managed-(settings|mcp)/;
const HOOK_COMMAND = /\b(countersign(\.js)?["']?\s+(hook|admin)|disableAllHooks)\b/i;
const READERS = ["Read", "Glob", "Grep"];

interface ProtectedPath {
  what: string;
  file: string;
  /** The one folder above it whose search is refused. Without it, that goes for them all. */
  top?: string;
}

/** Without case, since the file system may ignore it. */
function comparable(file: string): string {
  return file.normalize().toLowerCase().replaceAll(path.sep, "/");
}

function isWithin(file: string, folder: string): boolean {
  return file === folder || file.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

function protectedPaths({ tool, cwd }: ToolUse, dataDir: string | undefined): ProtectedPath[] {
  const { CLAUDE_CONFIG_DIR, CLAUDE_PROJECT_DIR, COUNTERSIGN_DATA_DIR } = process.env;
  const places = (what: string, names: (string | undefined)[]): ProtectedPath[] =>
    [...new Set(names.flatMap((name) => (name ? readingsOf(name, cwd) : [])))].map((file) => ({
      what,
      file: comparable(file),
    }));
  const settingsIn = (folder: string | undefined): string[] =>
    folder ? ["settings.json", "settings.local.json"].map((name) => path.join(folder, name)) : [];
  const ofProjects = [...new Set([cwd, CLAUDE_PROJECT_DIR || cwd])].flatMap((project) =>
    settingsIn(path.join(project, ".claude")),
  );
  const program = READERS.includes(tool) ? [] : [path.dirname(realPath(process.argv[1] ?? process.execPath))];
  return [
    ...places("the hook's key", [HOOK_FOLDER]),
    ...places("Countersign's data folder", [DEFAULT_DATA_FOLDER, COUNTERSIGN_DATA_DIR, dataDir]),
    ...places(SETTINGS, [
      ...settingsIn(path.join(homedir(), ".claude")),
      ...settingsIn(CLAUDE_CONFIG_DIR),
      path.join(CLAUDE_CONFIG_DIR || homedir(), ".claude.json"),
    ]),
    // A search of the project itself has to work.
    ...places(SETTINGS, ofProjects).map((place) => ({ ...place, top: path.posix.dirname(place.file) })),
    ...places("the hook's own program", program).map((place) => ({ ...place, top: place.file })),
  ];
}

/** Why the hook refuses this tool use whatever the policy says, if it does. */
export function findOffLimits(use: ToolUse, dataDir: string | undefined): string | undefined {
  const refusal = (what: string): string => `Countersign refuses tool use that touches ${what}.`;
  if (commandsOf(use).some((command) => HOOK_COMMAND.test(command))) return refusal("its own set-up");
  const places = protectedPaths(use, dataDir);
  for (const { name, cwd, deep } of touchesOf(use)) {
    for (const touched of readingsOf(name, cwd).map(comparable)) {
      if (SETTINGS_BY_NAME.test(touched)) return refusal(SETTINGS);
      const hit = places.find(({ file }) => isWithin(touched, file));
      if (hit) return refusal(hit.what);
      const below =
        deep && places.find(({ file, top }) => isWithin(file, touched) && (!top || top === touched));
      if (below) return `${refusal(`a folder that holds ${below.what}`)} Name a narrower folder.`;
    }
  }
  return undefined;
}
