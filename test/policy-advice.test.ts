import { expect, test } from "vitest";
import { STARTERS } from "@/lib/core/policy/starters";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { POLICY } from "./support/world";

const { world } = await serveWorld();
const { admin } = world;
const YAML = { "content-type": "application/yaml" };
const check = (body: unknown, headers?: Record<string, string>) =>
  ok(admin.post("/policy/check", body, headers));
const paths = (remarks) => remarks.map(({ path }) => path);
const taking = (properties: object) => ({ type: "object", properties });
const text = { type: "string" };

test("a check answers for any document", async () => {
  expect((await check([1])).problems).toHaveLength(1);
  expect(paths((await check("tools: { a: { effect: reed } }\nagents: {}", YAML)).problems)).toEqual([
    "/tools/a/effect",
  ]);
  const { problems } = await check(
    "tools: {}\nagents: {}\nrules: [{ id: a, when: true && argz.n, then: deny }]",
    YAML,
  );
  expect(problems).toMatchObject([{ path: "/rules/0/when", offset: 8 }]);
});

test.each([
  ["runSQL", { effect: "read" }, ["approval"]],
  ["report", { effect: "read", description: "Query Postgres", args: taking({ query: text }) }, ["approval"]],
  ["tidy", { effect: "write", approval: "never", args: taking({ cmd: text }) }, ["approval"]],
  ["http_request", { effect: "read", args: taking({ url: text }) }, ["approval"]],
  ["bash", { effect: "write" }, []],
  ["search_mail", { effect: "read", args: taking({ query: text }) }, []],
  ["service", { effect: "read", args: taking({ command: { enum: ["status"] } }) }, []],
  ["post", { effect: "send" }, ["destinations"]],
  [
    "pay",
    {
      effect: "send",
      approval: "ungrounded",
      guard: ["/memo"],
      args: taking({ amount: {} }),
      destinations: [{ path: "/to", kind: "account" }],
    },
    ["guard", "guard"],
  ],
  ["note", { effect: "write", reviewers: { group: "legal" } }, ["reviewers/group"]],
])("warnings for %s", async (name, tool, fields) => {
  const { problems, warnings } = await check({ tools: { [name]: tool }, agents: {} });
  expect([problems, paths(warnings)]).toEqual([[], fields.map((field) => `/tools/${name}/${field}`)]);
});

test("a rule may wait for its tool, but not misspell one; an empty section is none", async () => {
  const policy = (tool: string) => `tools: { send_email: { effect: write } }
agents: {}
rules:
  - { id: large-payment, tools: [${tool}], when: args.amount > 10000, then: ask }
limits:
egress:
  allow:
`;
  expect(paths((await check(policy("pay"), YAML)).warnings)).toEqual(["/rules/0/tools/0"]);
  const saved = await ok(admin.put("/policy", policy("pay"), YAML));
  expect([saved.policy.rules[0].when, saved.policy.limits]).toEqual(["args.amount > 10000", undefined]);
  for (const slip of ["send_mail", "sendEmail", "email", '"Send_*"', "all"]) {
    expect((await admin.put("/policy", policy(slip), YAML)).status).toBe(422);
  }
  expect((await ok(admin.put("/policy", "tools: {}\nagents: {}\nrules:\n", YAML))).policy).toEqual({
    tools: {},
    agents: {},
  });
});

test("a tool that was tried is offered with a draft that fits the attempts and repeats no value", async () => {
  await ok(admin.put("/policy", POLICY));
  const session = await world.openSession();
  await session.submit("share_report", { with: ["ops@example.com"], pages: 3, note: "hush-hush" });
  await session.submit("share_report", {
    with: ["it@example.com"],
    pages: 1,
    seen: { "it@example.com": true },
  });
  const { data } = await ok(admin.get("/policy/suggestions"));
  expect(data).toMatchObject([{ name: "share_report", agents: ["support-bot"], attempts: 2 }]);
  const { draft } = data[0];
  expect(draft).toMatchObject({
    effect: "send",
    approval: "always",
    destinations: [{ path: "/with", kind: "email" }],
    args: { required: ["with", "pages"] },
  });
  expect(JSON.stringify(draft)).not.toMatch(/example|hush/);

  await ok(
    admin.put("/policy", {
      ...POLICY,
      tools: { share_report: draft },
      agents: { "support-bot": { tools: ["share_report"] } },
    }),
  );
  const again = await (await world.openSession()).submit("share_report", {
    with: ["ops@example.com"],
    pages: 3,
  });
  expect(again.status).toBe("pending");
  expect((await ok(admin.get("/policy/suggestions"))).data).toEqual([]);
});

test.each(STARTERS)("the $id starter has no problem or warning", async ({ policy }) => {
  const { problems, warnings } = await check(policy);
  // This installation has too few people for a starter's quorum.
  expect([...problems, ...warnings.filter(({ path }) => !path.endsWith("/quorum"))]).toEqual([]);
});

const account = "GB29NWBK60161331926819";
const push = (branch: string, path: string) => ({
  owner: "o",
  repo: "r",
  branch,
  message: "m",
  files: [{ path, content: "" }],
});
test.each([
  ["payments", "pay", { account, amount: 50 }, "REQUIRE_HUMAN_APPROVAL", []],
  [
    "payments",
    "pay",
    { account, amount: 60_000 },
    "REQUIRE_HUMAN_APPROVAL",
    ["large-payment", "daily-spend"],
  ],
  ["payments", "pay", { account: "DE89370400440532013000", amount: 50 }, "DENY_POLICY", ["planted-account"]],
  ["files-and-shell", "read_file", { path: "src/main.ts" }, "ALLOW", []],
  ["files-and-shell", "read_file", { path: "src/../../other" }, "DENY_POLICY", ["outside-the-folder"]],
  ["files-and-shell", "read_file", { path: "app/.env.local" }, "REQUIRE_HUMAN_APPROVAL", ["secret-files"]],
  ["github", "push_files", push("fix", "a.ts"), "REQUIRE_HUMAN_APPROVAL", []],
  ["github", "push_files", push("refs/heads/main", "a.ts"), "DENY_POLICY", ["default-branch"]],
  ["github", "push_files", push("fix", ".github/workflows/ci.yml"), "REQUIRE_HUMAN_APPROVAL", ["workflows"]],
])("the %s starter on %s %j", async (id, tool, args, decision, rules) => {
  const policy = STARTERS.find((starter) => starter.id === id)?.policy;
  const call = { agent: Object.keys(policy?.agents ?? {})[0], tool, args, intent: `Pay ${account}` };
  const answer = await ok(admin.post("/policy/explain", { policy, call }));
  expect([answer.decision, answer.reasons.flatMap(({ rule }) => rule ?? [])]).toEqual([decision, rules]);
  expect(JSON.stringify(answer.steps)).not.toContain('"detail"');
});

test("a data pattern that would protect nothing is refused, and a sample is tried decoded", async () => {
  const saving = (pattern) =>
    admin.put(
      "/policy",
      `tools: {}\nagents: {}\ndata: { patterns: [{ id: p, then: deny, pattern: '${pattern}' }] }`,
      YAML,
    );
  for (const slip of ["PRJ-\\d{4} ", "/PRJ-\\d{4}/i"]) expect((await saving(slip)).status).toBe(422);
  await ok(saving("(?i)PRJ-\\d{4}"));
  const trial = { patterns: ["PRJ-\\d{4}", "EMP"], sample: "id=PRJ%2D1234" };
  expect(await ok(admin.post("/data-protection/try", trial))).toEqual({ matches: [["PRJ-1234"], []] });
});
