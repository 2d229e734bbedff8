import { expect, test } from "vitest";
import { stringify } from "yaml";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";
import { POLICY } from "./support/world";

const { world, dump } = await serveWorld();
const { admin } = world;
const putYaml = (text: string) => admin.put("/policy", text, { "content-type": "application/yaml" });
const withSchema = (schema: string) => `agents: {}\ntools:\n  pay:\n    effect: write\n    args: ${schema}\n`;

test("YAML gives the same policy as JSON, also as Windows saves it", async () => {
  const { version } = await ok(admin.get("/policy"));
  await ok(putYaml(`\ufeff# Ours\n${stringify(POLICY)}`.replaceAll("\n", "\r\n")));
  const saved = await ok(admin.get("/policy"));
  expect([saved.version, saved.policy]).toEqual([version + 1, POLICY]);
});

test("of two saves based on one version, one wins", async () => {
  const based = { "if-match": String((await admin.get("/policy")).headers.get("etag")) };
  const answers = await Promise.all([1, 2].map(() => admin.put("/policy", POLICY, based)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 412]);
});

test.each([
  [stringify(policyWith({ pay: {} })), 422, /\/tools\/pay\/effect: Required/],
  [stringify(policyWith({ pay: { effect: "read", aproval: "always" } })), 422, /\/tools\/pay\/aproval/],
  [stringify({ ...POLICY, agents: { bot: { tools: ["pay"] } } }), 422, /\/agents\/bot\/tools\/0: .*pay/],
  [
    stringify({ ...POLICY, egress: { allow: [{ kind: "email", match: "nobody" }] } }),
    422,
    /\/egress\/allow\/0/,
  ],
  [withSchema("{ requird: [to] }"), 422, /\/tools\/pay\/args: .*requird/],
  [withSchema("{ const: 9007199254740993 }"), 422, /digits.*line 5/],
  [withSchema("{ maximum: .inf }"), 422, /line 5/],
  [withSchema("&loop { default: *loop }"), 400, /alias.*itself/],
  [withSchema(`{ default: ${"[".repeat(70)}${"]".repeat(70)} }`), 413, /64/],
  ["tools: {}\ntools: {}\n", 400, /unique.*line 2/],
  ["# Nothing yet\n", 400, /empty/],
  ["tools: [\n", 400, /YAML.*line/],
])("a faulty policy is refused with its cause (%#)", async (text, status, detail) => {
  const before = await dump();
  expect((await putYaml(text)).body).toMatchObject({ status, detail: expect.stringMatching(detail) });
  expect(await dump()).toEqual(before);
});
