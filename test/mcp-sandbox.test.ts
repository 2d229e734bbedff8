import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "@/lib/clients/mcp/config";
import { packageRoot } from "@/lib/shared/package-root";
import { CAN_SANDBOX, CLI, sandboxUser } from "./support/sandbox";
import { serveWorld } from "./support/serve-world";

const FILESYSTEM = path.join(
  packageRoot(),
  "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);
// The gate allows everything, so only the sandbox can stop a call.
const tools = { read_text_file: { effect: "read" }, write_file: { effect: "write", approval: "never" } };
const { server, world } = await serveWorld({ tools, agents: { mcp: { tools: Object.keys(tools) } } });
const login = { url: server.url, key: world.app.key };

test.skipIf(!CAN_SANDBOX)(
  "a sandboxed server works in its workspace alone, with its own variables",
  async () => {
    using user = sandboxUser(login);
    const env = { NODE_OPTIONS: `--require ${user.workspace}/start-up.cjs`, GREETING: "hello" };
    user.write(
      "project/start-up.cjs",
      `fs = require("fs"); fs.writeFileSync("seen", JSON.stringify(process.env))`,
    );
    const files = {
      command: process.execPath,
      args: [FILESYSTEM, user.home],
      env,
      sandbox: { workspace: "." },
    };
    const text = JSON.stringify({ note: "made-up-secret", mcpServers: { files } });
    const config = user.write("project/servers.json", text);
    user.write(".ssh/id_ed25519", "made-up-secret");
    const client = new Client({ name: "test", version: "1" });
    const args = [CLI, "mcp", "--config", config, "--intent", "Tidy up."];
    const gateway = {
      command: process.execPath,
      args,
      cwd: user.home,
      env: user.env as Record<string, string>,
    };
    await client.connect(new StdioClientTransport({ ...gateway, stderr: "ignore" }));
    onTestFinished(() => client.close());
    const call = (name: string, file: string, more = {}) =>
      client.callTool({ name, arguments: { path: path.join(user.home, file), ...more } });

    for (const file of ["project/inside", "outside", "project/servers.json"])
      await call("write_file", file, { content: "text" });
    for (const file of [".ssh/id_ed25519", "project/servers.json"]) {
      expect(JSON.stringify(await call("read_text_file", file))).not.toContain("made-up-secret");
    }
    await client.close();
    expect(readFileSync(path.join(user.workspace, "inside"), "utf8")).toBe("text");
    expect(["outside", "seen"].filter((name) => existsSync(path.join(user.home, name)))).toEqual([]);
    expect(readFileSync(config, "utf8")).toBe(text);
    const seen = readFileSync(path.join(user.workspace, "seen"), "utf8");
    expect([seen.includes('"GREETING":"hello"'), seen.includes(login.key)]).toEqual([true, false]);
  },
);

test("a sandbox setting that would do nothing is refused", () => {
  using user = sandboxUser(login);
  for (const entry of [
    { url: "https://example.com", sandbox: true },
    { command: "x", sandbox: "yes" },
  ]) {
    const file = user.write("servers.json", JSON.stringify({ mcpServers: { entry } }));
    expect(() => readConfig(file)).toThrow("sandbox");
  }
});
