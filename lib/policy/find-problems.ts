import { entryProblem } from "@/lib/egress/entry";
import type { FieldError } from "@/lib/errors";
import { pointerTo } from "@/lib/schema/parse";
import type { Policy } from "@/lib/schema/policy";
import { compileArgsSchema } from "./args-schema";

/** What is wrong with a policy that has the right shape. */
export function findProblems(policy: Policy): FieldError[] {
  const problems: FieldError[] = [];
  const report = (path: PropertyKey[], message: string): void => {
    problems.push({ path: pointerTo(path), message });
  };

  for (const [name, tool] of Object.entries(policy.tools)) {
    try {
      if (tool.args) compileArgsSchema(tool.args);
    } catch (error) {
      report(["tools", name, "args"], `Not a usable JSON Schema: ${(error as Error).message}`);
    }
    const { group, quorum = 1, exclude_principal } = tool.reviewers ?? {};
    if (group === "principal" && (quorum > 1 || exclude_principal)) {
      report(
        ["tools", name, "reviewers"],
        "The group “principal” is one person, so nobody could approve this",
      );
    }
  }
  for (const [name, agent] of Object.entries(policy.agents)) {
    agent.tools.forEach((tool, index) => {
      if (!Object.hasOwn(policy.tools, tool)) {
        report(["agents", name, "tools", index], `The policy has no tool “${tool}”`);
      }
    });
  }
  policy.egress?.allow?.forEach((entry, index) => {
    const problem = entryProblem(entry);
    if (problem) report(["egress", "allow", index, "match"], problem);
  });
  return problems;
}
