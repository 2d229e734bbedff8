import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { digestArgs } from "./digest";

describe("digestArgs", () => {
  it("hashes the RFC 8785 form", () => {
    const canonical = '{"10":1e+21,"9":[1200,"한😀\\u0000"],"a":null}';
    expect(digestArgs({ a: null, 9: [1200.0, "한😀\0"], 10: 1e21 })).toBe(
      createHash("sha256").update(canonical).digest("hex"),
    );
  });

  it("gives keys that mean something to JavaScript no special meaning", () => {
    const texts = ["toJSON", "__proto__", "constructor", "length"].flatMap((key) =>
      ["1", "null", "{}", '{"a":1}', '{"toJSON":1}'].map((value) => `{"${key}":${value}}`),
    );
    const digests = ["{}", '{"a":1}', ...texts].map((text) => digestArgs(JSON.parse(text)));
    expect(new Set(digests).size).toBe(digests.length);
  });

  it("names the place of half a surrogate pair", () => {
    expect(() => digestArgs({ to: ["ok", "\ud83d"] })).toThrow("/args/to/1: The value");
    expect(() => digestArgs({ a: { "\udc00": {} } })).toThrow("/args/a/\ufffd: A key");
  });

  it("ignores the order of keys", async () => {
    await fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), (args) => {
        expect(digestArgs(Object.fromEntries(Object.entries(args).reverse()))).toBe(digestArgs(args));
      }),
      { seed: 3 },
    );
  });
});
