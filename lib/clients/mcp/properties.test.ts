import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { compileArgsSchema } from "@/lib/core/policy/args-schema";
import { StartupError } from "@/lib/shared/startup-error";
import { holds, json, textFrom } from "@/test/support/properties";
import { readConfig } from "./config";
import { importSchema } from "./import-schema";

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

test("no server's prefix starts another's, so none can spell another's tool", async () => {
  await holds(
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

test("a variable's value is put in as it is, and never expanded again", async () => {
  const reference = ["$", "{V}"].join("");
  await holds(
    fc.property(textFrom([reference, "$&", "$1", "\\", '"', " "]), (V) => {
      expect(read({ one: { command: "x", args: [`<${reference}>`] } }, { V })).toMatchObject([
        { connection: { args: [`<${V}>`] } },
      ]);
    }),
    100,
  );
});

test("any entry gives a command or an address, or a start-up error", async () => {
  const key = fc.constantFrom("type", "command", "args", "env", "url", "headers", "disabled");
  await holds(
    fc.property(
      fc.dictionary(key, fc.oneof(json, fc.constantFrom("x", "sse", "https://example.com")), { maxKeys: 3 }),
      (one) => {
        for (const { connection } of read({ one }))
          expect("url" in connection ? URL.canParse(connection.url) : connection.command).toBeTruthy();
      },
    ),
  );
});

test("an imported schema takes all the arguments that the server's own takes", async () => {
  const server = new Ajv2020({ strict: false });
  const { schema } = fc.letrec((tie) => {
    const some = fc.array(tie("schema"), { minLength: 1, maxLength: 2 });
    const keywords = {
      type: fc.constantFrom("string", "number", "array", "object"),
      minLength: fc.nat(2),
      description: fc.string(),
      required: fc.constant(["a"]),
      properties: fc.record({ a: tie("schema") }),
      patternProperties: fc.record({ "^b": tie("schema") }),
      additionalProperties: tie("schema"),
      items: tie("schema"),
      prefixItems: some,
      oneOf: some,
      anyOf: some,
      allOf: some,
      not: tie("schema"),
    };
    const one = fc.oneof(...Object.entries(keywords).map(([name, held]) => fc.record({ [name]: held })));
    const merged = fc.array(one, { maxLength: 3 }).map((all) => Object.assign({}, ...all));
    return { schema: fc.oneof({ maxDepth: 2, withCrossShrink: true }, fc.boolean(), merged) };
  });
  const values = [
    0,
    "",
    "ab",
    null,
    [],
    [0],
    ["ab", 0],
    {},
    { a: 0 },
    { a: "ab", b: 0 },
    { b: "" },
    { c: [] },
  ];
  await holds(
    fc.property(schema, (x) => {
      const theirs = { type: "object", properties: { x } };
      const [takes, check] = [server.compile(theirs), compileArgsSchema(importSchema(theirs))];
      for (const value of values) if (takes({ x: value })) expect(check({ x: value })).toBeUndefined();
    }),
    150,
  );
});
