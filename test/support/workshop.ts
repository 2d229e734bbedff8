import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "@/lib/core/schema/call";
import { packageRoot } from "@/lib/shared/package-root";
import { ok } from "./client";
import type { World } from "./world";

export const CLI = [process.execPath, path.join(packageRoot(), "dist", "countersign.js")];
export const GH_TOKEN = "made-up-gh-login";
const POLL_MS = 30;

/** Works only with the user's login, and logs what it was run with. */
const GH = `#!/usr/bin/env node
const fs = require("node:fs");
const { HOME } = process.env;
fs.readFileSync(HOME + "/.config/gh/hosts.yml");
fs.appendFileSync(HOME + "/gh.log", JSON.stringify({ args: process.argv.slice(2), env: process.env }) + "\\n");
console.log("gh ran " + process.argv.slice(2).join(" "));
`;

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content, { mode: content.startsWith("#!") ? 0o755 : 0o600 });
  }
}

/** A developer's machine in a throwaway folder: a home with made-up logins, a project, its git remote and `gh`. */
export function createWorkshop(files: Record<string, string> = { "README.md": "A shop.\n" }) {
  const root = realpathSync(mkdtempSync(path.join(tmpdir(), "workshop-")));
  const home = path.join(root, "home");
  const project = path.join(home, "code", "shop");
  const remote = path.join(root, "remote.git");
  const bin = path.join(root, "bin");
  const env = { HOME: home, PATH: `${bin}${path.delimiter}${process.env.PATH}`, COUNTERSIGN_NOTIFIER: "off" };
  const options = (more: object = {}) => ({
    cwd: project,
    env: { ...env, ...more } as unknown as NodeJS.ProcessEnv,
  });
  const git = (...args: string[]): string =>
    execFileSync("git", args, { ...options(), encoding: "utf8", stdio: "pipe" }).trim();

  writeFiles(bin, { gh: GH });
  writeFiles(project, files);
  writeFiles(home, {
    ".gitconfig": "[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n",
    ".netrc": "machine git.example.com password made-up\n",
    ".config/gh/hosts.yml": GH_TOKEN,
  });
  git("init", "--bare", remote);
  git("init");
  git("add", "--all");
  git("commit", "--message", "Start");
  git("remote", "add", "origin", remote);
  git("push", "--set-upstream", "origin", "main");

  async function countersign(args: string[], { input = "", env = {} } = {}): Promise<Finished> {
    const [node = "", ...words] = [...CLI, ...args];
    const child = spawn(node, words, { ...options(env), timeout: 120_000 });
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    return { code, stdout, stderr };
  }

  return {
    root,
    home,
    project,
    remote,
    bin,
    env,
    git,
    countersign,
    async logIn({ admin, app }: World): Promise<void> {
      const { code, stderr } = await countersign(["hook", "login", "--url", admin.url], { input: app.key });
      if (code !== 0) throw new Error(stderr);
    },
    /** The remote's branches, with their commits. */
    pushed(): Record<string, string> {
      const list = git("--git-dir", remote, "for-each-ref", "--format=%(refname:short) %(objectname)");
      return Object.fromEntries(list.split("\n").map((line) => line.split(" ")));
    },
    ghRuns(): { args: string[]; env: Record<string, string> }[] {
      const log = path.join(home, "gh.log");
      const lines = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
      return lines.map((line) => JSON.parse(line));
    },
    remove: (): void => rmSync(root, { recursive: true, force: true }),
  };
}

export type Workshop = ReturnType<typeof createWorkshop>;

/** Reviews each call that waits until `running` ends. Gives its result, and those calls. */
export async function reviewDuring<Result extends object>(
  world: World,
  running: Promise<Result>,
  review: (call: Call) => "approve" | "deny" | undefined,
): Promise<Result & { asked: Call[] }> {
  const asked: Call[] = [];
  for (;;) {
    const result = await Promise.race([running, sleep(POLL_MS)]);
    if (result) return { ...result, asked };
    for (const listed of (await ok(world.admin.get("/calls?status=pending"))).data) {
      const call: Call = await world.read(listed);
      const decision = review(call);
      if (!decision) continue;
      asked.push(call);
      await world.decide(call, decision);
    }
  }
}
