import { expect, test } from "vitest";
import { parseYaml } from "@/lib/core/json/parse-yaml";
import { mergeDrafts } from "./import-policy";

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
