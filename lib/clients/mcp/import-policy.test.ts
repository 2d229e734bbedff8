import { expect, test } from "vitest";
import { parseYaml } from "@/lib/core/json/parse-yaml";
import { applyOperatorsWord, mergeDrafts } from "./import-policy";

test("an import keeps the policy's merges, and a name that looks like one", () => {
  const before = "tools:\n  a: &a { effect: read }\n  b: { <<: *a, <<: { internal: true } }\n";
  const policy = { effect: "write", args: { properties: { "<<": { type: "string" } } } } as const;
  const { yaml } = mergeDrafts(before, [{ name: "<<", policy, comments: [] }], "bot");
  expect(parseYaml(yaml)).toEqual({
    tools: { a: { effect: "read" }, b: { effect: "read", internal: true }, "<<": policy },
    agents: { bot: { tools: ["<<"] } },
  });
});

test("an import leaves a tool to the pattern that covers it", () => {
  const before = 'tools:\n  "git_*": { effect: write, reviewers: { quorum: 2 } }\n';
  const { yaml } = mergeDrafts(
    before,
    [{ name: "git_push", policy: { effect: "write" }, comments: [] }],
    "bot",
  );
  expect(parseYaml(yaml)).toEqual({
    ...(parseYaml(before) as object),
    agents: { bot: { tools: ["git_push"] } },
  });
});

test.each([
  ["read_*", ["files__read_file", "read__read_page"]],
  ["files__*", ["files__read_file", "files__wipe"]],
  ["files*", ["files__read_file", "files__wipe"]],
  ["read__wipe", ["read__wipe"]],
  ["list_*", []],
])("--read %s with several servers", (pattern, reads) => {
  const drafts = ["files__read_file", "files__wipe", "read__read_page", "read__wipe"].map((name) => ({
    name,
    prefix: name.replace(/__.*/, "__"),
    policy: { effect: "write" as "write" | "read" },
    comments: [],
  }));
  expect(applyOperatorsWord(drafts, { read: [pattern] })).toEqual(reads.length > 0 ? [] : [pattern]);
  expect(drafts.filter(({ policy }) => policy.effect === "read").map(({ name }) => name)).toEqual(reads);
});

test("an import renews a server's description, and keeps an admin's", () => {
  const before =
    "tools:\n  a: { effect: read, description: Mine }\n  b: { effect: read, description: Old, described_by: server }\n";
  const policy = { effect: "write", description: "New", described_by: "server", definition: "d" } as const;
  const { yaml } = mergeDrafts(
    before,
    ["a", "b"].map((name) => ({ name, policy, comments: [] })),
    "bot",
  );
  expect((parseYaml(yaml) as { tools: object }).tools).toEqual({
    a: { effect: "read", description: "Mine", definition: "d" },
    b: { ...policy, effect: "read" },
  });
});
