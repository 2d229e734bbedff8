import { expect, test } from "vitest";
import { compilePattern } from "@/lib/core/dlp/own-pattern";
import { mendPattern } from "@/lib/core/dlp/pattern-slips";
import { checkPolicy } from "./check-policy";

test.each([
  [{ group: "FINANCE", quorum: 2 }, undefined],
  [{ group: "legal", quorum: 2 }, "Only 1 person in the group “legal”"],
  [{ group: "Principal" }, "Nobody in the group"],
  [{ group: "principal" }, undefined],
  [{ quorum: 3 }, undefined],
  [{ quorum: 4 }, "Only 3 people can approve and 4 are needed"],
  [{ quorum: 3, exclude_principal: true }, "nobody approves their own calls"],
  [{ group: "legal", quorum: 2, escalate: { after: 60, group: "finance" } }, "until they escalate"],
])("warnings for the reviewers %o", (reviewers, words) => {
  const policy = { tools: { pay: { effect: "write", reviewers } }, agents: {} };
  const { warnings } = checkPolicy(policy, [["finance"], ["Finance"], ["legal", "Legal"]]);
  expect(warnings.map(({ message }) => message)).toEqual(words ? [expect.stringContaining(words)] : []);
});

const having = (pattern) => ({
  tools: {},
  agents: {},
  data: { patterns: [{ ...JSON.parse('{"then": "deny"}'), id: "project", pattern }] },
});

test.each([
  "PRJ-\\d{4} ",
  "\u200bPRJ-\\d{4}\n",
  "/prj-\\d{4}/gi",
  " /PRJ-\\d{4}/ ",
  "'PRJ-\\d{4}'",
  "PRJ-\\\\d{4}",
  "/^prj-\\d{4}$/i",
])("the pattern %j is refused with the one that works, and is a warning once stored", (pattern) => {
  expect(compilePattern(mendPattern(pattern))("See PRJ-1234.")).toHaveLength(1);
  expect(checkPolicy(having(pattern)).problems[0].message).toContain(`Write ${mendPattern(pattern)} instead`);
  expect(checkPolicy(having(pattern), [], having(pattern))).toMatchObject({ problems: [], warnings: [{}] });
});

test.each(["^PRJ-\\d{4}$", "^ABC$|^PRJ-[^a-z]{4}$"])(
  "the anchored pattern %j is only warned of",
  (pattern) => {
    expect(compilePattern(mendPattern(pattern))("See PRJ-1234.")).toHaveLength(1);
    expect(checkPolicy(having(pattern))).toMatchObject({ problems: [], warnings: [{}] });
  },
);

test.each([
  "/etc/passwd",
  "/srv/keys/",
  "\\/secret/",
  "PIN\\ ",
  "PIN[ ]",
  '"password"',
  "C:\\\\data",
  "\\APIN\\z",
  "(?m)^PIN$",
  "(^|\\s)PIN(\\s|$)",
  "5\\$",
  "a[|^$|]",
])("the pattern %j is left as it is", (pattern) =>
  expect(checkPolicy(having(pattern))).toEqual({ problems: [], warnings: [] }),
);
