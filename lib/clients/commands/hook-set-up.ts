import { userInfo } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { DEFAULT_DEADLINE, readDeadline } from "@/lib/clients/hook/deadline";
import { LOGIN_FILE, saveLogin } from "@/lib/clients/hook/login";
import { expandHome } from "@/lib/clients/hook/real-path";
import { request } from "@/lib/clients/hook/request";
import { settingsBlock } from "@/lib/clients/hook/settings-block";
import { hookProgram } from "@/lib/clients/sandbox/claude/options";
import { namesTool } from "@/lib/core/policy/tool-patterns";
import type { OpenedSession } from "@/lib/core/schema/session";
import { StartupError } from "@/lib/shared/startup-error";

const MANAGED_SETTINGS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode/managed-settings.json",
  win32: String.raw`C:\Program Files\ClaudeCode\managed-settings.json`,
  linux: "/etc/claude-code/managed-settings.json",
};

export interface LoginOptions {
  url?: string;
  principal?: string;
  email?: string;
  dataDir?: string;
}

/** The first line with text. With no output to echo to, a terminal does not show what is typed. */
async function readKey(): Promise<string> {
  if (process.stdin.isTTY) console.error("Paste the app key and press Enter. It will not be shown.");
  const lines = createInterface({ input: process.stdin, terminal: process.stdin.isTTY });
  for await (const line of lines) {
    const key = line.trim();
    if (!key) continue;
    lines.close();
    if (/^[\w-]+$/.test(key)) return key;
    throw new Error("That is not a key. Give the app key alone, without quotes or a name.");
  }
  throw new Error("No key was given. Paste it at the prompt, or pipe it in.");
}

/** Gives the names of the tools that the key's agent has. */
export async function saveKey(options: LoginOptions): Promise<string[]> {
  const { COUNTERSIGN_URL, COUNTERSIGN_DATA_DIR } = process.env;
  const url = (options.url ?? (COUNTERSIGN_URL || "http://localhost:3000")).trim();
  const dataDir = options.dataDir ?? COUNTERSIGN_DATA_DIR;
  try {
    if (!/^https?:\/\//i.test(url)) throw new Error("--url must start with http:// or https://.");
    const principal = { id: options.principal ?? userInfo().username, email: options.email };
    const given = {
      url,
      key: await readKey(),
      principal,
      dataDir: dataDir && path.resolve(expandHome(dataDir)),
    };
    // Only opening a session shows that this is an app key and may speak for this principal.
    const trial = await request<OpenedSession>(given, "POST /sessions", {
      body: {
        principal,
        intent: "Check the key of the Claude Code hook.",
        stated_by: "operator",
        ttl_seconds: 1,
      },
    });
    saveLogin(given);
    console.log(`Saved in ${LOGIN_FILE}, for ${principal.id}.`);
    return trial.tools;
  } catch (error) {
    throw new StartupError(`Nothing was saved. ${(error as Error).message}`, { cause: error });
  }
}

export async function login(options: LoginOptions): Promise<void> {
  if (!namesTool(await saveKey(options), "Read")) {
    console.log(
      "This key's agent has no tool named Read. Add the Claude Code starter, and use a key for its agent.",
    );
  }
  console.log(
    "Next, run `countersign run -- claude`. Without a sandbox, see `countersign hook settings --managed`.",
  );
}

export interface SettingsOptions {
  deadline?: string;
  managed?: boolean;
}

export function printSettings({ deadline = String(DEFAULT_DEADLINE), managed }: SettingsOptions): void {
  try {
    console.log(JSON.stringify(settingsBlock(hookProgram(), readDeadline(deadline)), null, 2));
  } catch (error) {
    throw new StartupError((error as Error).message, { cause: error });
  }
  const why =
    "A project's disableAllHooks, and --bare, switch off the hooks in your own settings, but not managed ones.";
  const where = MANAGED_SETTINGS[process.platform] ?? MANAGED_SETTINGS.linux;
  if (managed) console.error(`As an administrator, merge this into ${where}. ${why}`);
  else if (process.stderr.isTTY) console.error(`${why} See --managed, or use \`countersign run -- claude\`.`);
}
