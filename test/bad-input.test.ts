import { expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { server, world, dump } = await serveWorld();
const session = await world.openSession();
const MIB = 1024 * 1024;
const withArgs = (args: string) =>
  `{"tool":"write_note","provenance":[{"id":"p","content":"c"}],"args":${args}}`;
const nested = (depth: number) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`;

test.each([
  ["broken JSON", withArgs('{"a":}'), 400, /JSON.*position \d+/],
  ["no body", "", 400, /JSON/],
  ["bytes that are not UTF-8", Buffer.from(withArgs('{"a":"é"}'), "latin1"), 400, /UTF-8/],
  ["a repeated key", withArgs('{"to":1,"t\\u006f":2}'), 422, /\/args\/to: .*repeated/],
  ["an integer past a double", withArgs('{"n":[9007199254740993]}'), 422, /\/args\/n\/0: .*digits/],
  ["an infinite number", withArgs('{"n":1e999}'), 422, /\/args\/n: /],
  ["a lone surrogate", withArgs('{"s":"\\ud83d"}'), 422, /\/args\/s: .*surrogate/],
  ["arguments that are a list", withArgs("[]"), 422, /\/args: .*object/],
  ["no tool", '{"args":{}}', 422, /\/tool: Required/],
  ["NUL in the tool", '{"tool":"a\\u0000","args":{}}', 422, /\/tool: .*control/],
  [
    "a part without content",
    '{"tool":"a","args":{},"provenance":[{"id":"p"}]}',
    422,
    /\/provenance\/0\/content/,
  ],
  ["nesting of 65", withArgs(nested(65)), 413, /64/],
  ["nesting of 100,000", withArgs(nested(100_000)), 413, /64/],
  ["arguments past 1 MiB", withArgs(`{"a":"${"x".repeat(MIB)}"}`), 413, /\/args: .*1 MiB/],
  ["a body past 8 MiB", withArgs(`{"a":"${"x".repeat(8 * MIB)}"}`), 413, /8 MiB/],
])("%s is refused with its cause, and stores nothing", async (_name, body, status, detail) => {
  const before = await dump();
  const answer = await session.agent.post(`${session.path}/calls`, body);
  expect(answer.body).toMatchObject({ status, detail: expect.stringMatching(detail) });
  expect(answer.status).toBe(status);
  expect(answer.headers.get("content-type")).toBe("application/problem+json");
  expect(await dump()).toEqual(before);
});

test("nesting of 64 is taken", async () => {
  await ok(world.redeem(await session.submit("read_email", JSON.parse(nested(64)))));
});

test("NUL, emoji and Korean text come back unchanged", async () => {
  const text = "a\0b 👩‍👩‍👧 안녕하세요 \u1112\u1161\u11ab \\u0000";
  const own = await world.openSession({ intent: text });
  const part = { id: text, content: `${text}\ud83d`, source: text };
  const call = await own.submit("write_note", { [text]: text }, { provenance: [part], rationale: text });
  const { parts } = await ok(server.admin.get(`/calls/${call.id}/context`));
  expect(parts).toMatchObject([{ content: text }, part]);
  expect((await ok(world.redeem(await world.approve(call)))).args).toEqual({ [text]: text });
});

test.each([
  ["/calls/not-an-id", 404],
  ["/calls?status=maybe", 422],
  ["/calls?cursor=1", 422],
  ["/calls?q=%00", 422],
  ["/audit?limit=0", 422],
])("GET %s is %i", async (path, status) => {
  expect((await server.admin.get(path)).status).toBe(status);
});
