// The hook without a sandbox, under the real Claude Code and a mock model.

import * as fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { settingsBlock } from "@/lib/clients/hook/settings-block";
import { CLAUDE_CODE } from "@/lib/core/policy/starters/claude-code";
import { packageRoot } from "@/lib/shared/package-root";
import { CLAUDE, openClaude, prepareHome, runClaude } from "./support/claude-code";
import { ok } from "./support/client";
import { emptyFolder } from "./support/database";
import { type Step, startMockModel } from "./support/mock-model";
import { serveWorld } from "./support/serve-world";

const { policy } = CLAUDE_CODE;
const { server, world } = await serveWorld({
  ...policy,
  tools: { ...policy.tools, mcp__orders__get: { effect: "read", fields: ["id"] } },
});
const { admin } = world;
const dist = (name: string) => path.join(packageRoot(), "dist", name);
const bash = (command: string, more = {}) => ({ tool: "Bash", input: { command, ...more } });
const skill = (body: string) => `---\ndescription: A skill\nallowed-tools: Bash\n---\n${body}\n`;

const ORDER_SERVER = `
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
const require = createRequire(${JSON.stringify(import.meta.url)});
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const server = new McpServer({ name: "orders", version: "1" });
const order = { content: [{ type: "text", text: '{"id": "A-17", "card": "NOT-A-LISTED-FIELD"}' }] };
server.registerTool("get", {}, () => order);
server.registerTool("make", {}, () => (writeFileSync("made", ""), { content: [] }));
await server.connect(new StdioServerTransport());`;

/** A project in which Claude Code itself asks nothing, so that only the hook stands in a tool's way. */
async function project(files: Record<string, string>, program = [process.execPath, dist("hook.cjs")]) {
  const { dataDir: home, dispose } = await emptyFolder();
  const cwd = path.join(home, "project");
  const file = (name: string) => path.join(cwd, name);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(file(name)), { recursive: true });
    fs.writeFileSync(file(name), content);
  }
  const allow = ["Bash", "Edit", "Write", "Read", "Skill", "mcp__orders"];
  prepareHome(home, cwd, { ...settingsBlock(program, 30), permissions: { defaultMode: "default", allow } });
  const login = { url: server.url, key: world.app.key, principal: { id: "dev" } };
  fs.mkdirSync(path.join(home, ".config/countersign/hook"), { recursive: true });
  fs.writeFileSync(path.join(home, ".config/countersign/hook/login.json"), JSON.stringify(login), {
    mode: 0o600,
  });
  const model = await startMockModel();
  onTestFinished(() => model.close().then(dispose));
  return { file, model, options: { home, cwd, model, env: { COUNTERSIGN_NOTIFIER: "off" } } };
}

const WAIT = { timeout: 20_000, interval: 50 };
const pending = () => vi.waitUntil(async () => (await ok(admin.get("/calls?status=pending"))).data[0], WAIT);
const newest = async () => (await ok(admin.get("/calls?limit=1"))).data[0];
const partsOf = async (call: { id: string }) => (await ok(admin.get(`/calls/${call.id}/context`))).parts;
const holding = (parts, text: string) => parts.filter(({ content }) => content.includes(text));

describe.skipIf(!CLAUDE)("the real Claude Code", { timeout: 60_000 }, () => {
  test("edits and searches unasked, waits for the rest, and records what the model gets", async () => {
    const { file, model, options } = await project({
      "a.txt": "one / two\nNEVER-SHOWN\n",
      ".env": "MADE-UP-SECRET",
      "CLAUDE.md": "FROM-THE-INSTRUCTIONS",
    });
    fs.symlinkSync(".env", file("notes.txt"));
    const args = ["--input-type=module", "--eval", ORDER_SERVER];
    const mcpServers = { orders: { command: process.execPath, args, alwaysLoad: true } };
    model.play(
      [
        { tool: "Read", input: { file_path: file("a.txt"), limit: 1 } },
        bash('grep -rn "/" a.txt'),
        { tool: "ListAgents", input: {} },
      ],
      [
        { tool: "Edit", input: { file_path: file("a.txt"), old_string: "one", new_string: "1" } },
        { tool: "Write", input: { file_path: file("b.txt"), content: "THE-MODELS-OWN" } },
        { tool: "mcp__orders__get", input: {} },
      ],
      { tool: "Read", input: { file_path: file("notes.txt") } },
      { tool: "mcp__orders__make", input: {} },
    );
    const run = runClaude("Tidy up.", { ...options, args: ["--mcp-config", JSON.stringify({ mcpServers })] });
    const secret = await pending();
    expect(secret.args.file_path).toBe(file("notes.txt"));
    await ok(world.decide(secret, "deny"));
    const unknown = await pending();
    expect(fs.existsSync(file("made"))).toBe(false);
    await world.approve(unknown);
    await run.done;

    expect(fs.readFileSync(file("a.txt"), "utf8")).toMatch(/^1 \/ two/);
    expect(["b.txt", "made"].map(file).every(fs.existsSync)).toBe(true);
    expect(model.results.filter(({ isError }) => isError)).toMatchObject([{ input: secret.args }]);
    const told = JSON.stringify(model.requests);
    expect(told).toContain("A-17");
    expect(told).not.toMatch(/MADE-UP-SECRET|NOT-A-LISTED-FIELD/);
    const parts = await partsOf(unknown);
    expect(parts.filter(({ trusted }) => trusted)).toEqual([]);
    expect(JSON.stringify(parts)).not.toMatch(/NEVER-SHOWN|THE-MODELS-OWN|NOT-A-LISTED-FIELD/);
    expect(holding(parts, "one / two")).toHaveLength(2);
    expect(holding(parts, "FROM-THE-INSTRUCTIONS")).toHaveLength(1);

    model.play(bash("ls"));
    await runClaude("Go on.", { ...options, args: ["--continue", "--fork-session"] }).done;
    const forked = await newest();
    expect(forked.session_id).not.toBe(unknown.session_id);
    expect(holding(await partsOf(forked), "A-17")).toMatchObject([{ trusted: false }]);
  });

  test("trusts what is typed and nothing else, and holds a skill's shell", async () => {
    const { file, model, options } = await project({
      "a.txt": "FROM-THE-FILE",
      ".claude/skills/make/SKILL.md": skill("!`touch made`"),
      ".claude/skills/greet/SKILL.md": skill("FROM-THE-SKILL"),
    });
    const claude = await openClaude(options);
    onTestFinished(claude.stop);
    /** While it works, it keeps drawing. A late request of an earlier turn would take the next turn's steps. */
    const untilIdle = async () => {
      for (let drawn = -1; drawn !== claude.output().length; await sleep(700)) drawn = claude.output().length;
    };
    /** Types a line, and waits until the model has the result of each step. */
    const say = async (line: string, ...steps: Step[]) => {
      await untilIdle();
      const count = model.results.length + steps.length;
      model.play(...steps);
      await claude.type(line);
      await vi.waitUntil(() => model.results.length >= count, WAIT);
    };
    const trustIn = async (text: string) =>
      holding(await partsOf(await newest()), text).map(({ trusted }) => trusted);

    await say(
      "See @a.txt and https://docs.example.com/a",
      bash("echo a", { run_in_background: true }),
      bash("wc -l a.txt"),
      bash("ls"),
    );
    expect((await ok(admin.get(`/calls/${(await newest()).id}/context`))).turn).toBe(1);
    expect(await trustIn("https://docs.example.com/a")).toEqual([true]);
    expect(await trustIn("<task-notification>")).toEqual([false]);
    expect(await trustIn("FROM-THE-FILE")).toEqual([false]);

    model.play(bash("touch one"), bash("ls"));
    await claude.type("Make a file.");
    const held = await pending();
    await claude.type("And look at it.");
    await world.approve(held);
    await vi.waitUntil(() => model.results.length === 5, WAIT);
    expect(await trustIn("And look at it.")).toEqual([true]);

    await untilIdle();
    await claude.type("/make it");
    const inline = await pending();
    expect(inline.args).toEqual({ command: "touch made" });
    const drawn = claude.output().length;
    await ok(world.decide(inline, "deny", { end_session: true }));
    await vi.waitUntil(() => claude.output().includes("Countersign", drawn), WAIT);

    await say("/greet everyone", bash("pwd"));
    expect(await newest()).toMatchObject({ args: { command: "pwd" }, status: "redeemed" });
    expect(await trustIn("/greet everyone")).toEqual([true]);
    expect(await trustIn("FROM-THE-SKILL")).toEqual([false]);
    expect(fs.existsSync(file("made"))).toBe(false);

    await untilIdle();
    await claude.type("!echo FROM-THE-$((1+1))");
    await vi.waitUntil(() => claude.output().includes("FROM-THE-2"), WAIT);
    await untilIdle();
    await claude.type("/branch");
    await vi.waitUntil(() => claude.output().includes("Branched"), WAIT);
    const before = await newest();
    await say("Go on.", bash("ls"));
    expect((await newest()).session_id).not.toBe(before.session_id);
    expect(await trustIn("FROM-THE-2")).toEqual([false]);
  });

  test("runs a skill's shell once it is approved", async () => {
    const { file, options } = await project({ ".claude/skills/make/SKILL.md": skill("!`touch made`") });
    const run = runClaude("/make", options);
    await world.approve(await pending());
    await run.done;
    expect(fs.existsSync(file("made"))).toBe(true);
  });

  test("runs no tool when the hook's program is gone", async () => {
    const { file, model, options } = await project({ "a.txt": "" }, [`/it's "gone"/node`, dist("hook.cjs")]);
    const settings = path.join(options.home, ".claude/settings.json");
    const { hooks, permissions } = JSON.parse(fs.readFileSync(settings, "utf8"));
    fs.writeFileSync(settings, JSON.stringify({ permissions, hooks: { PreToolUse: hooks.PreToolUse } }));
    model.play(bash("touch made"));
    await runClaude("Go.", options).done;
    expect(model.results).toMatchObject([{ isError: true }]);
    expect(fs.existsSync(file("made"))).toBe(false);
  });
});
