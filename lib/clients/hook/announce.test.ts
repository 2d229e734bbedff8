import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { CLAUDE, openClaude, prepareHome } from "@/test/support/claude-code";
import { startMockModel } from "@/test/support/mock-model";
import { asBody } from "./announce";

const folder = mkdtempSync(path.join(tmpdir(), "announce-"));
afterAll(() => rmSync(folder, { recursive: true }));

const program = path.join(folder, "announce.cjs");
buildSync({
  stdin: {
    contents: `import { announce } from "./announce";
      for (const call of JSON.parse(process.env.CALLS)) announce(call, { stderr: Boolean(process.env.LOG) });`,
    resolveDir: import.meta.dirname,
  },
  bundle: true,
  platform: "node",
  outfile: program,
});
const NODE = `'${process.execPath}' '${program}'`;
const TITLE = "Countersign: a call waits for you";
const link = (id: number) => `http://localhost:3000/approvals/${id}`;
const call = (id: number, command = "git push") => ({
  tool: "Bash",
  args: { command },
  review_url: link(id),
});

function user() {
  const home = mkdtempSync(path.join(folder, "home-"));
  const [notifier, log] = [path.join(home, "notifier"), path.join(home, "notified")];
  writeFileSync(notifier, `#!/bin/sh\nprintf '%s|%s|%s\\n' "$#" "$1" "$2" >> '${log}'\n`, { mode: 0o755 });
  const run = (file: string, args: string[], calls: unknown[], more = {}) => {
    const env = { PATH: process.env.PATH, HOME: home, TERM: "xterm", COUNTERSIGN_NOTIFIER: notifier };
    const options = { env: { ...env, CALLS: JSON.stringify(calls), ...more } };
    return promisify(execFile)(file, args, options as never as { encoding: "utf8" });
  };
  return {
    notified: () => (existsSync(log) ? readFileSync(log, "utf8").trimEnd().split("\n") : []),
    piped: (calls: unknown[], more = {}) => run("setsid", ["-w", process.execPath, program], calls, more),
    onTerminal: async (command: string, calls: unknown[], more = {}) =>
      (await run("script", ["-qec", command, "/dev/null"], calls, more)).stdout,
  };
}

const hasScript = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;

describe.skipIf(!hasScript)("announcing, with util-linux's `script` for a terminal", () => {
  const text = `${link(1)} “Bash: git push”`;
  const alert = `\x1b]9;${TITLE}: ${text}\x07\x07`;

  test("a plain terminal gets an alert and a line, and the standard streams get nothing", async () => {
    const { onTerminal, notified } = user();
    const streams = path.join(folder, "streams");
    expect(await onTerminal(`${NODE} > '${streams}' 2>&1`, [call(1), call(1)])).toBe(
      `${alert}\r\n${TITLE}: ${text}\r\n`,
    );
    expect(readFileSync(streams, "utf8")).toBe("");
    await expect.poll(notified).toEqual([`2|${TITLE}|${text}`]);
  });

  test("nothing is drawn over a full-screen program, also from a hook with no terminal of its own", async () => {
    expect(await user().onTerminal(`stty raw; ${NODE}`, [call(1)], { LOG: "1" })).toBe(alert);
    expect(await user().onTerminal(`stty raw; CLAUDE_PID=$$ setsid -w ${NODE}; true`, [call(1)])).toBe(alert);
  });

  test.skipIf(!CLAUDE)("a hook of the real Claude Code reaches its terminal, and draws nothing", async () => {
    const home = realpathSync(mkdtempSync(path.join(folder, "claude-")));
    const model = await startMockModel({ tool: "Read", input: { file_path: program } }, "All read.");
    onTestFinished(() => model.close());
    const hooks = [{ type: "command", command: `${NODE}; exit 2` }];
    prepareHome(home, home, { hooks: { PreToolUse: [{ hooks }] } });
    const env = { CALLS: JSON.stringify([call(1)]), COUNTERSIGN_NOTIFIER: "/bin/true" };
    const claude = await openClaude({ home, cwd: home, model, env });
    onTestFinished(() => claude.stop());
    let shown = "";
    claude.child.stdout.on("data", (piece) => (shown += piece));
    await claude.type("Read it");
    await expect.poll(() => model.results.length, { timeout: 30_000 }).toBe(1);
    expect(shown).toContain(alert);
    expect(shown.replace(alert, "")).not.toContain(link(1));
  });

  test("the agent's text stays short text", async () => {
    const command = `”\x07\x1b]52;c;aGk=\x1b\\\x9c\r\n\u202e${"x".repeat(50_000)}`;
    const shown = await user().onTerminal(`stty raw; ${NODE}`, [{ ...call(1, command), tool: "-\x1b[2J" }]);
    expect(shown.match(/[\p{Cc}\p{Cf}”]/gu)).toEqual(["\x1b", "”", "\x07", "\x07"]);
    expect(shown.length).toBeLessThan(220);
    expect(asBody('<a href="x">\\074&')).toBe('&lt;a href="x"&gt;\\\\074&amp;');
  });

  test("alerts are limited across processes, while a log gets every link", async () => {
    const { piped, notified } = user();
    expect(await piped([call(1), call(2)])).toEqual({ stdout: "", stderr: "" });
    const { stdout, stderr } = await piped([call(3), call(4), call(5)], { LOG: "1" });
    expect([stdout, stderr.match(/http\S+/g)]).toEqual(["", [3, 4, 5].map(link)]);
    await expect.poll(() => notified().length).toBe(3);
  });

  test("a missing notifier or a malformed call harms nothing", async () => {
    const more = { COUNTERSIGN_NOTIFIER: path.join(folder, "missing") };
    expect(await user().piped([null, call(1)], more)).toEqual({ stdout: "", stderr: "" });
  });
});
