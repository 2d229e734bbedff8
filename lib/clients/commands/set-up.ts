import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { LOGIN_FILE, type Login } from "@/lib/clients/hook/login";
import { request } from "@/lib/clients/hook/request";
import { modelUrl } from "@/lib/clients/sandbox/claude/options";
import { findLogin } from "@/lib/clients/sandbox/run";
import { findProgram } from "@/lib/clients/sandbox/runtime";
import { namesTool } from "@/lib/core/policy/tool-patterns";
import type { Call } from "@/lib/core/schema/call";
import type { OwnKey } from "@/lib/core/schema/key";
import type { OpenedSession } from "@/lib/core/schema/session";
import { packageRoot } from "@/lib/shared/package-root";
import { type LoginOptions, saveKey } from "./hook-set-up";

const NEEDED_TOOLS = ["Read", "Edit", "Write", "Bash", "network.connect", "command.outside"];

/** Prints what `check` has found, or what it throws, and says whether it passed. */
async function passes(check: () => string | Promise<string>): Promise<boolean> {
  try {
    console.log(`ok       ${await check()}`);
    return true;
  } catch (error) {
    console.log(`missing  ${(error as Error).message}`);
    return false;
  }
}

function checkTools({ tools }: OpenedSession): string {
  const lacking = NEEDED_TOOLS.filter((tool) => !namesTool(tools, tool));
  if (lacking.length === 0) return "The policy has Claude Code's tools.";
  throw new Error(
    `This key's agent lacks ${lacking.join(", ")}. Under Policy, add the Claude Code starter, and use a key for its agent.`,
  );
}

/** Only an admin may read the allowlist, so the gate itself is asked. */
async function checkModelHost(login: Login, session: OpenedSession): Promise<string> {
  const url = modelUrl().origin;
  const body = { tool: "network.connect", args: { url } };
  const call = await request<Call>(login, `POST /sessions/${session.id}/calls`, { body });
  if (call.decision === "ALLOW") return `The model at ${url} needs no prompt.`;
  const reasons = call.reasons.map(({ message }) => message).join(" ");
  throw new Error(
    `The model's host is not open. Under Allowlist, add ${url} for the tool network.connect. ${reasons}`,
  );
}

async function checkSandbox(): Promise<string> {
  const workspace = mkdtempSync(path.join(tmpdir(), "countersign-check-"));
  const args = [path.join(packageRoot(), "dist", "run.cjs"), "run", "--workspace", workspace, "--", "true"];
  // The command connects to nothing, so the check does not depend on the login.
  const env = { ...process.env, COUNTERSIGN_KEY: "no-key-is-needed" };
  try {
    await promisify(execFile)(process.execPath, args, { env, timeout: 30_000 });
    return "The sandbox starts.";
  } catch (error) {
    throw new Error((error as { stderr?: string }).stderr?.trim() || "The sandbox did not start.");
  } finally {
    rmSync(workspace, { recursive: true, force: true });
  }
}

function checkClaudeCode(): string {
  const program = findProgram("claude", (process.env.PATH ?? "").split(path.delimiter));
  if (program) return `Claude Code is ${program}.`;
  throw new Error("Claude Code is not on PATH. Install it: npm install --global @anthropic-ai/claude-code");
}

/** `countersign run` prefers it to a saved key. */
function hasKeyVariable(): boolean {
  return Boolean(process.env.COUNTERSIGN_KEY?.trim());
}

async function checkServer(): Promise<boolean> {
  let opened: [Login, OpenedSession] | undefined;
  await passes(async () => {
    const login = findLogin();
    const own = await request<OwnKey>(login, "GET /keys/self");
    const principal = { ...login.principal, id: own.principal ?? login.principal.id };
    const body = {
      principal,
      intent: "Check the set-up of Claude Code.",
      trigger: "external",
      ttl_seconds: 60,
    };
    opened = [login, await request<OpenedSession>(login, "POST /sessions", { body })];
    const ownCalls = principal.email
      ? `Sign in as ${principal.email} to approve your agent's calls. The role requester is enough where the policy asks the principal.`
      : "To approve your own agent's calls, ask to be invited as a requester, and add --email with that address.";
    return `The key${hasKeyVariable() ? " in COUNTERSIGN_KEY" : ""} works at ${login.url}, for ${principal.id}. ${ownCalls}`;
  });
  if (!opened) return false;
  const [login, session] = opened;
  try {
    return (await passes(() => checkTools(session))) && (await passes(() => checkModelHost(login, session)));
  } finally {
    // This also withdraws the call.
    await request(login, `DELETE /sessions/${session.id}`);
  }
}

/** `countersign setup`: logs in unless that is done, then says what `countersign run -- claude` still lacks. */
export async function setUp(options: LoginOptions): Promise<void> {
  if (Object.keys(options).length > 0 || !(hasKeyVariable() || existsSync(LOGIN_FILE)))
    await saveKey(options);
  const hasServer = await checkServer();
  const hasSandbox = await passes(checkSandbox);
  const hasClaudeCode = await passes(checkClaudeCode);
  if (!hasSandbox) {
    console.log(
      "\nWithout the sandbox, put the output of `countersign hook settings --managed` in Claude Code's managed settings. Hooks in your own settings do not run under a project's disableAllHooks or under --bare; managed ones do.",
    );
  }
  const isReady = hasServer && hasSandbox && hasClaudeCode;
  console.log(
    isReady
      ? "\nReady. In a project's folder: countersign run -- claude"
      : "\nThen run `countersign setup` again.",
  );
  process.exitCode = isReady ? 0 : 1;
}
