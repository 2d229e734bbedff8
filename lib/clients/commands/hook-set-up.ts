import { userInfo } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { DEFAULT_DEADLINE, readDeadline } from "@/lib/clients/hook/deadline";
import { LOGIN_FILE, saveLogin } from "@/lib/clients/hook/login";
import { expandHome } from "@/lib/clients/hook/real-path";
import { request } from "@/lib/clients/hook/request";
import { settingsBlock } from "@/lib/clients/hook/settings-block";
import { namesTool } from "@/lib/core/policy/tool-patterns";
import type { OpenedSession } from "@/lib/core/schema/session";
import { packageRoot } from "@/lib/shared/package-root";
import { StartupError } from "@/lib/shared/startup-error";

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

export async function login(options: LoginOptions): Promise<void> {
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
    if (!namesTool(trial.tools, "Read")) {
      console.log(
        "This key's agent has no tool named Read. Add the Claude Code starter, and use a key for its agent.",
      );
    }
    console.log("Next, add the output of `countersign hook settings` to Claude Code's settings.");
  } catch (error) {
    throw new StartupError(`Nothing was saved. ${(error as Error).message}`, { cause: error });
  }
}

export function printSettings({ deadline = String(DEFAULT_DEADLINE) }: { deadline?: string }): void {
  try {
    // Not through the command's own script: starting the ES module loader would add a tenth to every run.
    const program = [process.execPath, path.join(packageRoot(), "dist", "hook.cjs")];
    console.log(JSON.stringify(settingsBlock(program, readDeadline(deadline)), null, 2));
  } catch (error) {
    throw new StartupError((error as Error).message, { cause: error });
  }
}
