import { isDeepStrictEqual } from "node:util";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readDestinations } from "@/lib/core/egress/read-destinations";
import { compilePolicy } from "@/lib/core/policy/compile";
import { holds, json, textFrom } from "@/test/support/properties";
import type { CompiledTool } from "./compiled-policy";
import { ConditionError, compileCondition } from "./condition";
import { pinOf } from "./grants";
import { repeatKey } from "./grounding";
import { toCel } from "./to-cel";

test("a pin ignores the freed argument, and nothing else", async () => {
  const key = fc.constantFrom("body", "a/b", "~0", "*", "", "0", "__proto__");
  await holds(
    fc.property(key, key, json, json, (freed, changed, one, other) => {
      const free = [`/${freed.replaceAll("~", "~0").replaceAll("/", "~1")}`];
      const pin = (value) =>
        pinOf({ args: { [freed]: 1, [changed]: value }, destinations: [], requirement: { quorum: 1 } }, free);
      expect(pin(one) === pin(other)).toBe(freed === changed || isDeepStrictEqual(one, other));
    }),
  );
});

test("a repeat is known by its destinations in any order or spelling, and else by its guarded values", async () => {
  const tools = { pay: { effect: "send", destinations: [{ path: "/to", kind: "email" }] } };
  const tool = compilePolicy({ tools, agents: {} }, 1).tools.get("pay") as CompiledTool;
  const keyOf = (args) =>
    repeatKey({ tool, args, ...readDestinations(args, tool.destinations, { undeclared: true }) });
  const names = fc.array(fc.stringMatching(/^[a-z]{1,6}$/), { minLength: 1, maxLength: 3 });
  await holds(
    fc.property(names, fc.integer({ min: 1, max: 1e8 }), (users, amount) => {
      const to = users.map((user) => `${user}@example.com`);
      const respelt = to.toReversed().map((address) => `Name <${address.toUpperCase()}>`);
      expect(keyOf({ amount: amount + 1, to: respelt, url: "https://other.test" })).toBe(
        keyOf({ to, amount }),
      );
      expect(keyOf({ to: [...to, "x@other.test"], amount })).not.toBe(keyOf({ to, amount }));
      expect(keyOf({ amount: `${amount.toLocaleString("en")}.00` })).toBe(keyOf({ amount }));
      expect(keyOf({ amount: amount + 1 })).not.toBe(keyOf({ amount }));
    }),
  );
});

test("CEL compares arguments as JSON does, whatever their keys", async () => {
  const equal = compileCondition("a == b", ["a", "b"]);
  const value = fc.oneof(
    json,
    fc
      .dictionary(
        fc.constantFrom("$typeName", "value", "__proto__"),
        fc.constantFrom("google.protobuf.BoolValue", true),
      )
      .map((made) => JSON.parse(JSON.stringify(made))),
  );
  await holds(
    fc.property(value, value, (one, other) => {
      expect(equal({ a: () => toCel(one), b: () => toCel(one) })).toBe(true);
      expect(equal({ a: () => toCel(one), b: () => toCel(other) })).toBe(isDeepStrictEqual(one, other));
    }),
  );
});

test("any condition is refused at a place inside it, or answers without throwing", async () => {
  const pieces = [
    "args",
    ".a",
    "[0]",
    "(",
    ")",
    " == ",
    " && ",
    "!",
    "1",
    "'x'",
    "'",
    ".all(x, x)",
    "has(",
    "size(",
    "{",
    "}",
    ".matches('(')",
    " / 0",
    "1u",
    "T{}",
  ];
  await holds(
    fc.property(textFrom(pieces, 5), json, (source, args) => {
      let condition: ReturnType<typeof compileCondition<"args">>;
      try {
        condition = compileCondition(source, ["args"]);
      } catch (error) {
        expect(error).toBeInstanceOf(ConditionError);
        return void expect((error as ConditionError).offset).toBeLessThanOrEqual(source.length);
      }
      const answer = condition({ args: () => toCel(args) });
      expect(typeof answer === "boolean" || answer instanceof Error).toBe(true);
    }),
  );
});
