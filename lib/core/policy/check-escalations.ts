import { isSameGroup, PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import { pointerTo } from "@/lib/core/json/parse-with";
import type { Escalation, Policy, ToolPolicy } from "@/lib/core/schema/policy";
import type { PolicyRemark } from "@/lib/core/schema/simulation";
import { DEFAULT_WAIT_SECONDS } from "./compile";
import { declaredUnder } from "./tool-patterns";

interface Use {
  path: PropertyKey[];
  escalate: Escalation;
  group: string | undefined;
  /** The tools whose calls it is for. */
  tools: [string, ToolPolicy][];
  /** Whether it is a rule's or a limit's, which comes on top of each tool's own reviewers. */
  isOnTop: boolean;
}

function* usesIn(policy: Policy): Generator<Use> {
  const all = Object.entries(policy.tools);
  for (const [name, tool] of all) {
    const { escalate, group } = tool.reviewers ?? {};
    if (escalate)
      yield { path: ["tools", name, "reviewers"], escalate, group, tools: [[name, tool]], isOnTop: false };
  }
  for (const section of ["rules", "limits"] as const) {
    for (const [index, { escalate, group, then, tools = ["*"] }] of (policy[section] ?? []).entries()) {
      if (!escalate || then !== "ask") continue;
      const covered = new Set(tools.flatMap((name) => declaredUnder(policy.tools, name)));
      const path = [section, index];
      yield { path, escalate, group, tools: all.filter(([name]) => covered.has(name)), isOnTop: true };
    }
  }
}

function remark({ path }: Use, field: keyof Escalation, message: string): PolicyRemark {
  return { path: pointerTo([...path, "escalate", field]), message };
}

export function* escalationProblems(policy: Policy): Generator<PolicyRemark> {
  for (const use of usesIn(policy)) {
    const { group } = use.escalate;
    if (group === PRINCIPAL_GROUP)
      yield remark(
        use,
        "group",
        "A call cannot escalate to the person that its agent acts for. Name a group",
      );
    else if (use.group && use.group !== PRINCIPAL_GROUP && isSameGroup(group, use.group))
      yield remark(use, "group", `“${group}” decides these calls from the start. Name another group`);
  }
}

function* lateWarnings(use: Use): Generator<PolicyRemark> {
  const { after } = use.escalate;
  for (const [name, { expires_in: wait = DEFAULT_WAIT_SECONDS }] of use.tools) {
    if (after < wait) continue;
    const message = `A call of “${name}” expires after ${wait} seconds, so it never escalates. Escalate sooner, or let it wait longer`;
    return yield remark(use, "after", message);
  }
}

function* blockedWarnings(use: Use): Generator<PolicyRemark> {
  for (const [name, { reviewers: { group, escalate } = {} }] of use.isOnTop ? use.tools : []) {
    const to = use.escalate.group;
    const isOpen = !group || isSameGroup(group, to) || (escalate && isSameGroup(escalate.group, to));
    if (isOpen || (use.group && !isSameGroup(use.group, group))) continue;
    const message = `“${name}” itself needs someone from “${group}”, so “${to}” cannot decide it alone. Escalate the tool's reviewers too`;
    return yield remark(use, "group", message);
  }
}

/** `reviewers` holds the groups of each person who can approve, and only the server knows it. */
export function* escalationWarnings(policy: Policy, reviewers?: string[][]): Generator<PolicyRemark> {
  for (const use of usesIn(policy)) {
    const { group } = use.escalate;
    yield* lateWarnings(use);
    yield* blockedWarnings(use);
    if (reviewers?.every((groups) => !groups.some((own) => isSameGroup(own, group))))
      yield remark(use, "group", `Nobody is in the group “${group}”, so escalating reaches no one`);
  }
}
