// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the configuration's own syntax
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { offersTool, readConfig } from "./config";

const folder = mkdtempSync(path.join(tmpdir(), "mcp-config-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content: string | object, name = "servers.json") {
  const file = path.join(folder, name);
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify({ mcpServers: content }));
  return readConfig(file, { TOKEN: "t0ken", MCP_INPUT_API_KEY: "typed", COUNTERSIGN_KEY: "the-app-key" });
}

test("reads VS Code's form, with a byte-order mark, comments and variables", () => {
  const servers = read(`\uFEFF{ // mine
    "servers": {
      "my  files_": { "command": "x", "args": ["\${workspaceFolder}", 1], "env": { "A": "\${NONE:-b}" }, },
      "web": { "type": "streamable-http", "url": "https://example.com", "headers": { "a": "\${env:TOKEN}" } },
    } }`);
  expect(servers).toMatchObject([
    { prefix: "my_files__", connection: { args: [folder, "1"], env: { A: "b" } } },
    { prefix: "web__", connection: { headers: { a: "t0ken" } } },
  ]);
});

test("a lone server has no prefix, and disabling another renames nothing", () => {
  expect(read({ a: { command: "x" } })).toMatchObject([{ prefix: "" }]);
  expect(read({ a: { command: "x" }, b: { disabled: true } })).toMatchObject([{ prefix: "a__" }]);
});

const URL = "https://example.com/mcp";
const remote = ["mcp-remote", URL, "--header", "Authorization:${AUTH}", "--header", "X:${TOKEN}"];
writeFileSync(path.join(folder, "token.txt"), "filed\n");

test.each([
  [
    "mcp-remote, which fills in its own variables",
    { command: "npx", args: remote, env: { AUTH: "Bearer ${TOKEN}", TOKEN: "own" } },
    { args: remote, env: { AUTH: "Bearer t0ken", TOKEN: "own" } },
  ],
  ["a /sse address", { url: "https://example.com/v1/sse?k=1" }, { sse: true }],
  ["a /sse address with a type", { type: "http", url: "https://example.com/sse" }, { sse: false }],
  ["Cline", { url: URL, transportType: "sse", autoApprove: ["a"], timeout: 60 }, { sse: true }],
  ["Cursor's command line", { command: "npx -y notes" }, { command: "npx", args: ["-y", "notes"] }],
  ["a path with spaces", { command: "/my tools/x" }, { command: "/my tools/x", args: [] }],
  [
    "Cursor's client",
    { url: URL, auth: { CLIENT_ID: "c", scopes: ["a", "b"] } },
    { oauth: { clientId: "c", scope: "a b" } },
  ],
  [
    "Claude Code's client",
    { url: URL, oauth: { callbackPort: 8080 } },
    { oauth: { redirectUri: "http://localhost:8080/callback" } },
  ],
  [
    "Windsurf",
    { serverUrl: URL, headers: { a: "${file:token.txt}" } },
    { url: URL, headers: { a: "filed" } },
  ],
  ["Zed's older form", { command: { path: "x", args: ["y"] }, settings: {} }, { command: "x", args: ["y"] }],
  [
    "Gemini CLI",
    { command: "x", env: { A: "$TOKEN", B: "pa$TOKEN", C: "$ECRET" } },
    { env: { A: "t0ken", B: "pa$TOKEN", C: "$ECRET" } },
  ],
])("reads %s", (_name, entry, connection) => {
  expect(read({ a: entry })).toMatchObject([{ connection }]);
});

test("reads VS Code's settings, with inputs from the environment or their defaults", () => {
  const servers = { a: { command: "x", args: ["${input:api-key}", "${input:region}"] } };
  const inputs = [{ id: "api-key" }, { id: "region", default: "eu" }];
  expect(read(JSON.stringify({ mcp: { inputs, servers } }))).toMatchObject([
    { connection: { args: ["typed", "eu"] } },
  ]);
});

test("reads Codex's TOML", () => {
  const servers = read(
    `[mcp_servers.a]\ncommand = "x"\nenv_vars = ["TOKEN", "NONE"]\ndisabled_tools = ["wipe"]
     [mcp_servers.b]\nurl = "${URL}"\nbearer_token_env_var = "TOKEN"\nhttp_headers = { a = "1" }`,
    "config.toml",
  );
  expect(servers).toMatchObject([
    { connection: { env: { TOKEN: "t0ken" } }, tools: { without: ["wipe"] } },
    { connection: { headers: { a: "1", Authorization: "Bearer t0ken" }, oauth: undefined } },
  ]);
});

test.each([
  [{ disabledTools: ["wipe"] }, {}],
  [{ includeTools: ["look", "wipe"], excludeTools: ["wipe"] }, {}],
  [{ enabled_tools: ["look"] }, {}],
  [{ tools: ["look"] }, {}],
  [{}, { permissions: { deny: ["mcp__a__wipe", "mcp__b"] } }],
  [{}, { mcp: { allowed: ["a"] }, tools: { exclude: ["wipe"] } }],
  [{}, { agent: { profiles: { write: { context_servers: { a: { tools: { wipe: false } } } } } } }],
  [{}, { agent: { tool_permissions: { tools: { "mcp:a:wipe": { default: "deny" } } } } }],
])("keeps the restriction in %j %j", (entry, settings) => {
  const [server] = read(JSON.stringify({ ...settings, mcpServers: { a: { command: "x", ...entry } } }));
  expect(["look", "wipe"].filter((name) => offersTool(server, name))).toEqual(["look"]);
});

test.each([{ mcp: { excluded: ["b"] } }, { mcp: { allowed: ["a"] } }, { disabledMcpjsonServers: ["b"] }])(
  "leaves out a server that %j switches off",
  (settings) => {
    const mcpServers = { a: { command: "x" }, b: { command: "x" } };
    expect(read(JSON.stringify({ ...settings, mcpServers }))).toMatchObject([{ id: "a" }]);
  },
);

test.each([
  [{ a: { command: "x", blockedTools: ["wipe"] } }, /"blockedTools" is not known/],
  [{ a: { command: "x", sandboxEnabled: true } }, /add "sandbox": true/],
  [{ a: { command: "x", args: ["${input:pin}"] } }, /MCP_INPUT_PIN/],
  ["{\n,", /line 2/],
  ["[]", /no "mcpServers"/],
  [{ a: {} }, /"a": it needs a "command"/],
  [{ a: { command: "x", args: "y" } }, /"a": args:/],
  [{ a: { url: "${NONE}" } }, /NONE is not set/],
  [{ a: { command: "x", env: { K: "${COUNTERSIGN_KEY}" } } }, /would be given COUNTERSIGN_KEY/],
  [{ "a.b": { command: "x" }, a_b: { command: "x" } }, /same prefix/],
])("refuses %j", (content, message) => {
  expect(() => read(content)).toThrow(message);
});
