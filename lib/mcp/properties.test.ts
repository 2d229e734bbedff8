import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { StartupError } from "@/lib/config/startup-error";
import { holds, json, textFrom } from "@/test/support/properties";
import { readConfig } from "./config";

const folder = mkdtempSync(path.join(tmpdir(), "countersign-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(mcpServers: unknown, env = {}) {
  const file = path.join(folder, "mcp.json");
  writeFileSync(file, JSON.stringify({ mcpServers }));
  try {
    return readConfig(file, env);
  } catch (error) {
    expect(error).toBeInstanceOf(StartupError);
    return [];
  }
}

test("no server's prefix starts another's, so none can spell another's tool", () => {
  holds(
    fc.property(
      fc.uniqueArray(textFrom(["a", "_", "__", "-", " ", "한"], 4), { minLength: 2, maxLength: 3 }),
      (ids) => {
        const prefixes = read(Object.fromEntries(ids.map((id) => [id, { command: "x" }]))).map(
          ({ prefix }) => prefix,
        );
        for (const prefix of prefixes)
          expect(prefixes.filter((other) => other.startsWith(prefix))).toHaveLength(1);
      },
    ),
  );
});

test("a variable's value is put in as it is, and never expanded again", () => {
  const reference = ["$", "{V}"].join("");
  holds(
    fc.property(textFrom([reference, "$&", "$1", "\\", '"', " "]), (V) => {
      expect(read({ one: { command: "x", args: [`<${reference}>`] } }, { V })).toMatchObject([
        { connection: { args: [`<${V}>`] } },
      ]);
    }),
    100,
  );
});

test("any entry gives a command or an address, or a start-up error", () => {
  const key = fc.constantFrom("type", "command", "args", "env", "url", "headers", "disabled");
  holds(
    fc.property(
      fc.dictionary(key, fc.oneof(json, fc.constantFrom("x", "sse", "https://example.com")), { maxKeys: 3 }),
      (one) => {
        for (const { connection } of read({ one }))
          expect("url" in connection ? URL.canParse(connection.url) : connection.command).toBeTruthy();
      },
    ),
  );
});
