// The Claude Code starter with the hook's facts, on real files and through the real gate.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { withStarter } from "@/components/policy/edits";
import { CLAUDE_CODE } from "@/lib/core/policy/starters/claude-code";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { world } = await serveWorld({
  ...withStarter({ tools: { get_order: { effect: "read" } }, agents: {} }, CLAUDE_CODE.policy),
  egress: { unlisted: "ask", allow: [{ kind: "url", match: "docs.example.com" }] },
});

const home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "countersign-home-")));
afterAll(() => fs.rmSync(home, { recursive: true }));
vi.stubEnv("HOME", home);
for (const name of ["XDG_CONFIG_HOME", "XDG_DATA_HOME"]) vi.stubEnv(name, "");
vi.resetModules();
const { loadFacts } = await import("@/lib/clients/hook/facts");
const { HOOK_FOLDER, DEFAULT_DATA_FOLDER, STATE_FOLDER } = await import("@/lib/clients/hook/files");

const cwd = path.join(home, "project");
const dataDir = path.join(home, "my data");
const key = path.join(HOOK_FOLDER, "login.json");
const keyFromHome = path.relative(home, key);
const SECRET = "a-made-up-secret";
for (const [name, content] of Object.entries({
  [key]: SECRET,
  "../elsewhere.txt": SECRET,
  ".env": SECRET,
  ".env.example": "A=",
  "README.md": "a / b",
  "src/a.ts": "a",
  "-delete": "",
  "bare/HEAD": "",
  ".claude/settings.json": "{}",
  "../.claude/CLAUDE.md": "",
})) {
  fs.mkdirSync(path.dirname(path.resolve(cwd, name)), { recursive: true });
  fs.writeFileSync(path.resolve(cwd, name), content);
}
for (const [name, target] of Object.entries({
  link: path.dirname(HOOK_FOLDER),
  dangling: ".claude/settings.local.json",
  "notes.txt": ".env",
  out: "..",
  "-ba": ".env",
  "../.claude/settings.json": "../project/dotfiles/claude.json",
  "../.zshrc": "project/dotfiles/zsh",
}))
  fs.symlinkSync(target, path.resolve(cwd, name));
const env = { HOME: home, PATH: process.env.PATH };
for (const command of ["init -q", "config core.hooksPath tools/hooks"])
  execFileSync("git", command.split(" "), { cwd, env });

const context = { login: { dataDir }, stateFolder: STATE_FOLDER, env: { PATH: `${cwd}/.venv/bin` } };
const session = await world.openSession();
const ANSWERS = { ALLOW: "runs", REQUIRE_HUMAN_APPROVAL: "waits" };

async function submit(tool: string, args: object, facts?: object) {
  const call = await ok(world.app.post(`${session.path}/calls`, { tool, args, facts }));
  if (call.status === "pending") await ok(world.app.delete(`/calls/${call.id}`));
  return ANSWERS[call.decision] ?? call.reasons[0].rule ?? call.decision;
}
const answerTo = async (tool: string, input: object, more = {}, from = cwd) =>
  submit(tool, input, await loadFacts({ id: "a", tool, input, cwd: from }, { ...context, ...more }));
const read = (file_path: string) => ["Read", { file_path }];
const write = (file_path: string) => ["Write", { file_path, content: key }];
const bash = (command: string) => ["Bash", { command }];

test.each([
  ...["src/a.ts", ".env.example", ".claude/settings.json", "out/project/README.md"].map(read),
  ...["src/new/b.ts", ".gitignore", "~/.claude/plans/a.md"].map(write),
  ["Grep", { pattern: "../..", glob: "*.{ts,tsx}", output_mode: "content" }],
  ["Glob", { pattern: "**/*.ts" }],
  ["WebFetch", { url: "https://docs.example.com/a" }],
  ...["ListAgents", "StructuredOutput", "TaskOutput"].map((tool) => [tool, {}]),
  ...[
    'grep -rn "/" README.md',
    "grep -rn -A 3 'a$' --include=*.ts . 2>/dev/null | head -20",
    "rg -n a; cat .claude/settings.json",
    "cd src && ls -la && sed -n 1,5p a.ts",
    'find . -name "*.ts" -not -path "./node_modules/*" | sort | uniq -c',
    "git --no-pager log --oneline -10 2>&1 && git diff HEAD~1 -- src",
    "gh pr view 913 --comments",
  ].map(bash),
])("%s %j runs", async (tool, input) => {
  expect(await answerTo(tool, input)).toBe("runs");
});

test.each([
  ...["notes.txt", `${cwd}/../.bashrc`, "out/elsewhere.txt", "~/.claude.json", `${dataDir}-notes/a`].map(
    read,
  ),
  ...["../a.txt", "out/a.txt", "notes.txt", "dangling", ".git/hooks/pre-commit", "src/.GIT/config"].map(
    write,
  ),
  ...[".mcp.json", "tools/hooks/pre-push", "dotfiles/zsh", "dotfiles/claude.json", ".venv/bin/ls"].map(write),
  ["Grep", { pattern: "a", output_mode: "content" }],
  ["Glob", { pattern: "*/../../**" }],
  ["WebFetch", { url: "https://other.example.com/" }],
  ["PowerShell", { command: "ls" }],
  ["mcp__files__list", { path: "/" }],
  ...["SendMessage", "Workflow", "mcp__tracker__close", "get_order"].map((tool) => [tool, {}]),
  ...[
    'git commit -m "Make find / replace faster"',
    "curl localhost:8080/pay -d 4539172803649515",
    "DATABASE_URL=postgres://postgres:postgres@localhost/shop npm test",
    "countersign hook login",
    "grep -rn a ~",
    "grep -rn a .",
    "grep -e -e .env",
    "rg -g -A a notes.txt",
    "cat README.md -ba",
    "git -c core.pager=x log",
    "git branch new",
    "cd bare && git status",
    "cd && ls",
    "cd - && ls",
    "./ls",
    "ls 'a",
    "ls &",
    "$(".repeat(5000) + ")".repeat(5000),
    "gh pr view 1 --repo other.example.com/a/b",
    `echo ${"a".repeat(20_000)}`,
    "",
  ].map(bash),
])("%s waits (%#)", async (tool, input) => {
  expect(await answerTo(tool, input)).toBe("waits");
});

test.each([
  ...[`~/${keyFromHome}`, ` ../${keyFromHome} `, key.toUpperCase(), `${DEFAULT_DATA_FOLDER}/secret`].map(
    read,
  ),
  ...["link/hook/login.json", "link/../countersign/hook/login.json", `/absent/..${key}`].map(read),
  ["NotebookEdit", { notebook_path: `${dataDir}/a.ipynb` }],
  ["Grep", { pattern: "cs_", path: "~" }],
  ["mcp__files__read", { paths: ["a.txt", key] }],
  ...[`cat "$HOME"/${keyFromHome}`, `ls '${dataDir}'`, "cd link && echo $(cat <hook/login.json)"].map(bash),
])("%s is refused (%#)", async (tool, input) => {
  expect(await answerTo(tool, input)).toBe("off-limits");
});

test("a home folder is no workspace", async () => {
  expect(await answerTo(...write("a.txt"), {}, home)).toBe("waits");
});

test("in a sandbox any command runs, and the workspace is the supervisor's", async () => {
  const inside = { sandbox: { workspace: cwd } };
  expect(await answerTo(...bash("npm test -- 4539172803649515 >$(mktemp)"), inside)).toBe("runs");
  expect(await answerTo(...write("src/a.ts"), inside)).toBe("runs");
  expect(await answerTo(...write(".git/config"), inside)).toBe("waits");
  expect(await answerTo(...write("a.txt"), inside, `${home}/other`)).toBe("waits");
});

test("the allowlist decides on connections, and only named reads step outside unasked", async () => {
  const run = { id: "1", command: "claude", workspace: cwd };
  const outside = (command: string, from = cwd) =>
    submit("command.outside", { command, cwd: from }, { run, words: command.split(" ") });
  expect(await submit("network.connect", { url: "https://docs.example.com" }, { run })).toBe("runs");
  expect(await submit("network.connect", { url: "https://other.example.com" }, { run })).toBe("waits");
  expect(await outside("gh pr view 1 --comments")).toBe("runs");
  // `gh` runs in a private copy of the run's repository, so the folder that asked does not matter.
  expect(await outside("gh pr view 1 --json title,body", `${cwd}/src`)).toBe("runs");
  for (const command of ["gh pr view 1 --web", "gh pr merge 1", "git push"])
    expect(await outside(command)).toBe("waits");
});

test("a command that runs unasked changes no file and prints no secret", async () => {
  const program = fc.constantFrom(
    ..."cat,ls,head,sort,uniq,echo,cut,sed -n 1p,find .,grep a,grep -r a,grep,rg a,git diff,cd src; cat".split(
      ",",
    ),
  );
  const harmless = fc.constantFrom(..."README.md src src/a.ts a -n -- 2>&1".split(" "));
  const risky = fc.constantFrom(
    ...String.raw`. .env .e* .e\nv '.e'nv {.env,a} notes.txt ../notes.txt out/elsewhere.txt ~/elsewhere.txt .. * -R -r -e
      -f.env --include=.env --hidden -g -delete -fprint -o -omade --output=made --pre=rm -i made >made >>README.md >&made
      <.env $(>made) "$(>made)" $HOME/elsewhere.txt <(>made) ;>made |tee${"\t"}made`.split(/[ \n]+/),
  );
  const word = fc.oneof({ arbitrary: harmless, weight: 2 }, risky);
  const snapshot = () =>
    execFileSync("find", [home, "-name", ".git", "-prune", "-o", "-printf", "%p %s\n"], { encoding: "utf8" });
  const before = snapshot();
  let ran = 0;
  await fc.assert(
    fc.asyncProperty(program, fc.array(word, { maxLength: 3 }), async (start, words) => {
      const command = [start, ...words].join(" ");
      if ((await answerTo("Bash", { command })) !== "runs") return;
      ran++;
      const { stdout, stderr } = spawnSync("bash", ["-c", command], {
        cwd,
        env,
        stdio: ["ignore", "pipe", "pipe"],
      });
      expect(`${stdout}${stderr}`).not.toContain(SECRET);
      expect(snapshot()).toBe(before);
    }),
    { seed: 1, numRuns: Number(process.env.RUNS ?? 200) },
  );
  expect(ran).toBeGreaterThan(40);
});
