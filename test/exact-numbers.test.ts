import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseEvent } from "@/lib/clients/hook/event";
import { markMessage } from "@/lib/clients/mcp/exact-values";
import { compileCondition } from "@/lib/core/gate/condition";
import { toCel } from "@/lib/core/gate/to-cel";
import { stringifyExact } from "@/lib/core/json/exact-json";
import { parseStrictJson } from "@/lib/core/json/parse-strict";
import { compileArgsSchema } from "@/lib/core/policy/args-schema";
import type { JsonObject } from "@/lib/core/schema/common";
import { Countersign } from "@/sdk/src";
import { holds } from "./support/properties";
import { policyWith, serveWorld } from "./support/serve-world";

const policy = {
  ...policyWith({ post: { effect: "write" }, pay: { effect: "write", approval: "never" } }),
  // biome-ignore lint/suspicious/noThenProperty: a policy's field
  limits: [{ id: "cap", tools: ["pay"], sum: "/n", per: "/id", max: 100, window: 3600, then: "deny" }],
};
const { server, world } = await serveWorld(policy);
const EXACT = { "countersign-numbers": "exact" };
const argsOf = (json: string) =>
  (parseStrictJson(`{"args":${json}}`, undefined, true) as { args: JsonObject }).args;

async function send(route: string, body: string, headers: object = { ...world.app.headers, ...EXACT }) {
  const response = await fetch(`${server.url}/api/v1${route}`, {
    method: "POST",
    headers: { "content-type": "application/json", origin: server.url, ...headers },
    body,
  });
  const text = await response.text();
  return { ...JSON.parse(text), http: response.status, text };
}
const session = await send("/sessions", '{"principal":{"id":"lee"},"intent":"Post."}');
const submit = (args: string, tool = "post", headers?: object) =>
  send(`/sessions/${session.id}/calls`, `{"tool":"${tool}","args":${args}}`, headers);
const decide = (call: { id: string; args_digest: string }, more = "") =>
  send(`/calls/${call.id}/decision`, `{"decision":"approve","args_digest":"${call.args_digest}"${more}}`, {
    ...world.admin.headers,
    ...EXACT,
  });

test("a long id needs the header, and its approval fits no other", async () => {
  const [args, other] = ['{"id":1234567890123456789}', '{"id":1234567890123456788}'];
  expect((await submit(args, "post", world.app.headers)).http).toBe(422);
  const call = await submit(args);
  expect(call.text).toContain(`"args":${args}`);
  expect(call.args_digest).toBe(createHash("sha256").update(args).digest("hex"));
  expect((await decide(call, ',"remember":true')).http).toBe(200);
  const { confirmation_id } = await world.read(call);
  const redeem = (given: string) =>
    send("/confirmations/redeem", `{"confirmation_id":"${confirmation_id}","tool":"post","args":${given}}`);
  for (const wrong of [
    other,
    '{"id":1234567890123456800}',
    '{"id":"1234567890123456789"}',
    '{"id":"\\udfff\\udfff#1234567890123456789"}',
  ])
    expect((await redeem(wrong)).http).toBeGreaterThanOrEqual(400);
  expect((await redeem(args)).text).toContain(`"args":${args}`);
  expect((await submit(other)).status).toBe("pending");
  expect((await submit(args)).status).toBe("approved");
});

test("an edit may hold a long number only if the call does", async () => {
  const edit = ',"args":{"id":2234567890123456789}';
  expect((await decide(await submit('{"id":1}'), edit)).http).toBe(422);
  expect((await decide(await submit('{"id":3234567890123456789}'), edit)).text).toContain(edit);
});

test("limits count every digit", async () => {
  const pay = async (id: string, n: string) => (await submit(`{"id":${id},"n":${n}}`, "pay")).decision;
  expect(await pay("1234567890123456789", "100.00000000000000000001")).toBe("DENY_POLICY");
  expect(await pay("1234567890123456789", "1e400")).toBe("DENY_POLICY");
  expect(await pay("1234567890123456789", "100")).toBe("ALLOW");
  expect(await pay("1.234567890123456789e18", "1")).toBe("DENY_POLICY");
  expect(await pay("1234567890123456788", "1")).toBe("ALLOW");
});

test("the SDK carries a bigint to the tool, and the hook refuses what it would round", async () => {
  const own = await new Countersign({ url: server.url, key: world.app.key }).openSession({
    principal: { id: "kim" },
    intent: "Pay.",
  });
  const args = { id: 1234567890123456800n, n: 1 };
  expect(await own.run({ tool: "pay", args }, (given) => given)).toEqual(args);
  expect(await own.run({ tool: "pay", args: { id: 1e18, n: 1 } }, ({ id }) => id)).toBe(1e18);
  expect(() =>
    parseEvent('{"hook_event_name":"PreToolUse","tool_input":{"id":1234567890123456789}}'),
  ).toThrow("/tool_input/id");
});

test.for([
  [{ type: "integer" }, "1234567890123456789", "1234567890123456789.5"],
  [{ not: { type: "string" }, maximum: 100 }, "99.99999999999999999999", "100.00000000000000000001"],
  [{ exclusiveMinimum: 0 }, "1e-400", "-0"],
  [{ multipleOf: 2 }, "1234567890123456788", "1234567890123456789"],
  [{ enum: [2 ** 53] }, "9007199254740992", "9007199254740993"],
  [{ uniqueItems: true }, "[1234567890123456789,1234567890123456788]", "[1e400,10e399]"],
] as const)("the schema %j takes %s and not %s", ([n, good, bad]) => {
  const check = compileArgsSchema({ properties: { n } } as JsonObject);
  expect(check(argsOf(`{"n":${good}}`))).toBeUndefined();
  expect(check(argsOf(`{"n":${bad}}`))).toContain("/n");
});

test.for([
  ["args.n == 1234567890123456789", "1234567890123456789", true],
  ["args.n in [1234567890123456789]", "1234567890123456788", false],
  ["args.n > 9007199254740992.0", "9007199254740993", true],
  ["args.n > 100", "18446744073709551615", true],
  ["args.other == 1", "1e400", true],
  ["args.n <= 100", "100.00000000000000000001", "error"],
  ["args.n.exists(n, n == 100)", "[100.00000000000000000001]", "error"],
  ["type(args.n) == double && args.n > 100", "1234567890123456789", "error"],
] as const)("the rule %s on %s gives %s", ([source, n, expected]) => {
  const result = compileCondition(source, ["args"])({ args: () => toCel(argsOf(`{"n":${n},"other":1}`)) });
  expect(result instanceof Error ? "error" : result).toBe(expected);
});

test("a marked message is written as it was read", async () => {
  const string = fc
    .array(fc.constantFrom("\udfff\udfff", "#1", "0=", '"', "\\", "__proto__"), { maxLength: 3 })
    .map((pieces) => JSON.stringify(pieces.join("")));
  const { value } = fc.letrec<{ value: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(string, fc.bigInt().map(String), fc.constantFrom("-0", "1e400", "1.5")),
      fc.array(tie("value"), { maxLength: 3 }).map((items) => `[${items}]`),
      fc
        .array(fc.tuple(string, tie("value")), { maxLength: 4 })
        .map((members) => `{${members.map((member) => member.join(":"))}}`),
    ),
  }));
  await holds(
    fc.property(value, (data) => {
      expect(stringifyExact(JSON.parse(markMessage(`{"data":${data}}`)))).toBe(`{"data":${data}}`);
    }),
  );
});
