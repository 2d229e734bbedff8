import { readFileSync } from "node:fs";
import path from "node:path";
import { DEFAULT_DEADLINE } from "@/lib/clients/hook/deadline";
import { isObject, parseEvent } from "@/lib/clients/hook/event";
import type { Login } from "@/lib/clients/hook/login";
import { settingsBlock } from "@/lib/clients/hook/settings-block";
import type { JsonObject } from "@/lib/core/schema/common";
import { packageRoot } from "@/lib/shared/package-root";
import { StartupError } from "@/lib/shared/startup-error";
import type { SandboxOptions } from "../run";
import { objectAt, prepareState, readObject, usersFolder } from "./state";

const MODEL_CREDENTIALS = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/;
const SETTINGS = /^(ANTHROPIC_|CLAUDE_CODE_|DISABLE_|MCP_\w*TIMEOUT$|MAX_\w+_TOKENS$|BASH_(DEFAULT|MAX)_)/;
const MAY_BE_SECRET = /KEY|TOKEN(?!S$)|SECRET|PASS|CREDENTIAL|TMPDIR/;
const DEFAULTS = {
  // Each of the hosts for telemetry and updates would be a prompt.
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  // A command that steps outside waits for a person.
  BASH_DEFAULT_TIMEOUT_MS: "600000",
};
const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

export function isClaudeCode([program = ""]: string[]): boolean {
  return /^claude(\.exe)?$/.test(path.basename(program));
}

/** Where Claude Code will look for its model. */
export function modelUrl(): URL {
  const { ANTHROPIC_BASE_URL = process.env.ANTHROPIC_BASE_URL } = objectAt(
    readObject(path.join(usersFolder(), "settings.json")),
    "env",
  );
  const url = URL.parse(String(ANTHROPIC_BASE_URL || "https://api.anthropic.com"));
  if (!url?.protocol.startsWith("http"))
    throw new StartupError("ANTHROPIC_BASE_URL must start with http:// or https://.");
  return url;
}

/** The hook's program, not through the command's own script: the ES module loader would add a tenth to every run. */
export function hookProgram(): string[] {
  return [process.execPath, path.join(packageRoot(), "dist", "hook.cjs")];
}

function readSettings(given: string): JsonObject {
  try {
    return parseEvent(given.trim().startsWith("{") ? given : new TextDecoder().decode(readFileSync(given)));
  } catch {
    throw new StartupError("Claude Code's --settings takes a JSON object, or a file that holds one.");
  }
}

/** Claude Code reads only one `--settings`, so the hooks join the user's. */
function withHooks(args: string[]): string[] {
  const rest = [...args];
  const kept: string[] = [];
  let settings: JsonObject = {};
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") kept.push(word, ...rest.splice(0));
    else if (word === "--settings") settings = readSettings(rest.shift() ?? "");
    else if (word.startsWith("--settings=")) settings = readSettings(word.slice("--settings=".length));
    else kept.push(word);
  }
  const hooks = isObject(settings.hooks) ? settings.hooks : {};
  for (const [event, ours] of Object.entries(
    objectAt(settingsBlock(hookProgram(), DEFAULT_DEADLINE), "hooks"),
  )) {
    hooks[event] = [ours, hooks[event] ?? []].flat();
  }
  // Claude Code's own sandbox cannot start inside this one.
  const overruled = { hooks, disableAllHooks: false, sandbox: { enabled: false } };
  return ["--settings", JSON.stringify({ ...settings, ...overruled }), ...kept];
}

/** The same run, with what Claude Code needs: its hooks, a place for its state, its settings and its login. */
export function forClaudeCode(options: SandboxOptions, workspace: string, { key }: Login): SandboxOptions {
  const [program = "", ...args] = options.command;
  const { folder, loginFolder, shellStart } = prepareState(workspace, key);
  const names = Object.keys(process.env).filter(
    (name) => MODEL_CREDENTIALS.test(name) || (SETTINGS.test(name) && !MAY_BE_SECRET.test(name)),
  );
  const modelHost = modelUrl().hostname.replace(/^\[|\]$/g, "");
  return {
    ...options,
    command: [program, ...withHooks(args).map((word) => word.replaceAll(key, ""))],
    shownAs: options.command,
    writable: [folder, loginFolder, ...(options.writable ?? [])],
    passEnv: [...names, ...(options.passEnv ?? [])],
    env: {
      ...Object.fromEntries(Object.entries(DEFAULTS).filter(([name]) => !names.includes(name))),
      CLAUDE_CONFIG_DIR: folder,
      CLAUDE_SECURESTORAGE_CONFIG_DIR: loginFolder,
      CLAUDE_ENV_FILE: shellStart,
      // A model's gateway on this machine is beyond the sandbox's own loopback.
      NO_PROXY: LOOPBACK.filter((host) => host !== modelHost).join(),
    },
  };
}
