import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";

const home = mkdtempSync(path.join(tmpdir(), "countersign-home-"));
afterAll(() => rmSync(home, { recursive: true }));
vi.stubEnv("HOME", home);
for (const name of ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"])
  vi.stubEnv(name, "");
const { findOffLimits } = await import("./off-limits");
const { HOOK_FOLDER, DEFAULT_DATA_FOLDER } = await import("./files");

const cwd = path.join(home, "project");
const dataDir = path.join(home, "my data");
const key = path.join(HOOK_FOLDER, "login.json");
const keyFromHome = path.relative(home, key);
for (const folder of [HOOK_FOLDER, `${cwd}/src`, `${home}/.claude`, `${home}/dotfiles`])
  mkdirSync(folder, { recursive: true });
symlinkSync(path.dirname(HOOK_FOLDER), `${cwd}/link`);
symlinkSync(".claude/settings.local.json", `${cwd}/dangling`);
symlinkSync("../dotfiles/claude.json", `${home}/.claude/settings.json`);
const check = (tool: string, input: object) => findOffLimits({ id: "a", tool, input, cwd }, dataDir);

test.each([
  ["Read", { file_path: `~/${keyFromHome}` }],
  ["Read", { file_path: ` ../${keyFromHome} ` }],
  ["Read", { file_path: key.toUpperCase() }],
  ["Read", { file_path: "link/hook/login.json" }],
  ["Read", { file_path: "link/../countersign/hook/login.json" }],
  ["Read", { file_path: `${DEFAULT_DATA_FOLDER}/secret` }],
  ["Write", { file_path: "dangling" }],
  ["Write", { file_path: "../other/.claude/settings.json" }],
  ["Write", { file_path: `${home}/etc/claude-code/managed-settings.json` }],
  ["Edit", { file_path: "~/dotfiles/claude.json" }],
  ["NotebookEdit", { notebook_path: `${dataDir}/a.ipynb` }],
  ["Grep", { pattern: "cs_", path: "~" }],
  ["Grep", { pattern: "cs_", path: "link" }],
  ["Grep", { pattern: "env", glob: ".claude/*.json" }],
  ["Glob", { pattern: "../**/*.json" }],
  ["Glob", { pattern: "*/../../**" }],
  ["Glob", { pattern: `{src,${HOOK_FOLDER}}/*` }],
  ["mcp__files__read", { paths: ["a.txt", key] }],
  ["mcp__files__move", { source: ".claude", destination: "old" }],
  ["WebFetch", { url: `file://${encodeURI(dataDir)}/secret` }],
  ["Bash", { command: `cat "$HOME"/${keyFromHome}` }],
  ["Bash", { command: `sh -c 'cat ${key}'` }],
  ["Bash", { command: `ls '${dataDir}'` }],
  ["Bash", { command: "cd .claude && echo {} >settings.json" }],
  ["Bash", { command: "cat link/h*/*" }],
  ["Bash", { command: "grep -rn cs_ ~" }],
  ["Bash", { command: "countersign hook login" }],
])("%s is refused (%#)", (tool, input) => {
  expect(check(tool, input)).toMatch(/^Countersign refuses/);
});

test.each([
  ["Read", { file_path: `${dataDir}-notes/a.txt` }],
  ["Read", { file_path: "~/.claude/CLAUDE.md" }],
  ["Write", { file_path: ".vscode/settings.json", content: key }],
  ["Grep", { pattern: "../..", glob: "*.{ts,tsx}" }],
  ["Glob", { pattern: "**/*.ts" }],
  ["Bash", { command: "cd src && ls ~ / *.ts; echo $((4 / 2)) | grep -r a ." }],
  ["Bash", { command: "git commit -m 'Find the / in paths' && rm -r src/*.tmp" }],
])("%s passes (%#)", (tool, input) => {
  expect(check(tool, input)).toBeUndefined();
});

test("no detour on the way to the key hides it", async () => {
  const detour = fc.constantFrom("/", "//", "/./", "/absent/../", "/a/b/../../");
  const names = key.split("/").slice(1);
  await fc.assert(
    fc.property(fc.array(detour, { minLength: names.length, maxLength: names.length }), (detours) => {
      const file_path = names.map((name, index) => detours[index] + name).join("");
      expect(check("Read", { file_path })).toContain("key");
    }),
    { seed: 1 },
  );
});
