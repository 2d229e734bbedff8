import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseStrictJson } from "./parse-strict";

function refusalOf(text) {
  try {
    parseStrictJson(text);
  } catch (error) {
    return { code: error.code, message: error.message, path: error.extra.errors?.[0].path };
  }
}

describe("parseStrictJson", () => {
  it.each([
    ["", 0],
    ['{"a":1', 6],
    ['{"a":}', 5],
    ['{"a":1,}', 7],
    ["[1,,2]", 3],
    ['{"a":secret}', 5],
    ["{'a':1}", 1],
    ['{"a":"b\\x"}', 8],
    ['{"a":NaN}', 5],
    ['{"a":1} x', 8],
    ['{"a":1,"a":2', 12],
  ])("says where %j is broken", (text, position) => {
    const { code, message } = refusalOf(text);
    expect(code).toBe("malformed");
    expect(message).toMatch(new RegExp(` at position ${position}\\.$`));
    expect(message).not.toContain("secret");
  });

  it.each([
    ['{"a":1,"a":1}', "/a"],
    ['{"args":{"to":1,"\\u0074o":2}}', "/args/to"],
    ['{"x":[0,{"a/b":1,"c":{},"a\\/b":2}]}', "/x/1/a~1b"],
    ['{"__proto__":1,"__proto__":2}', "/__proto__"],
    ['{"n":9007199254740993}', "/n"],
    ['{"n":[1,"2",-1e999]}', "/n/2"],
    ['{"n":1e-999}', "/n"],
    ['{"n":0.1234567890123456789}', "/n"],
  ])("refuses %s, naming the field", (text, path) => {
    expect(refusalOf(text)).toMatchObject({ code: "invalid_request", path });
  });

  it.each(["0.1", "1200.0", "1e3", "1.10", "-0.0e5", "9007199254740992", "1.5000000000000000000", "5e-324"])(
    "accepts %s",
    (literal) => expect(parseStrictJson(literal)).toBe(Number(literal)),
  );

  it("takes arguments nested 64 deep and no deeper", () => {
    const body = (depth) => `{"args":${'{"a":'.repeat(depth)}1${"}".repeat(depth)}}`;
    expect(refusalOf(body(64))).toBeUndefined();
    for (const text of [body(65), "[".repeat(4_000_000)]) {
      expect(refusalOf(text)).toMatchObject({ code: "too_large", message: expect.stringContaining("64") });
    }
  });

  it("keeps __proto__ as an own key, and half a surrogate pair as it is", () => {
    const value = parseStrictJson('{"__proto__":{"admin":true},"cut":"\\ud83d"}');
    expect(Object.keys(value)).toEqual(["__proto__", "cut"]);
    expect(value.admin).toBeUndefined();
    expect(value.cut).toBe("\ud83d");
  });

  it("reads whatever JSON.stringify writes", async () => {
    await fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 6 }), fc.nat(2), (value, indent) => {
        const text = JSON.stringify(value, null, indent);
        expect(parseStrictJson(text)).toEqual(JSON.parse(text));
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it("finds a repeated key behind any value", async () => {
    await fc.assert(
      fc.property(fc.string(), fc.jsonValue({ maxDepth: 4 }), (key, value) => {
        const member = `${JSON.stringify(key)}:${JSON.stringify(value)}`;
        expect(refusalOf(`{${member},${member}}`).code).toBe("invalid_request");
      }),
      { seed: 2, numRuns: 500 },
    );
  });
});
