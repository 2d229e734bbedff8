// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the configuration's own syntax
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { readConfig } from "./config";

const folder = mkdtempSync(path.join(tmpdir(), "mcp-config-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content: string | object) {
  const file = path.join(folder, "servers.json");
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify({ mcpServers: content }));
  return readConfig(file, { TOKEN: "t0ken", COUNTERSIGN_KEY: "the-app-key" });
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

test.each([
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
