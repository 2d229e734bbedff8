import { Budget } from "@/lib/core/gate/budget";
import { decide } from "@/lib/core/gate/decide";
import { examine } from "@/lib/core/gate/examine";
import { NO_HISTORY, type Verdict } from "@/lib/core/gate/types";
import { compilePolicy } from "@/lib/core/policy/compile";
import { Policy } from "@/lib/core/schema/policy";
import { median, time } from "./measure";
import { printTable } from "./table";

const RULES_A_TOOL = 5;
const CALLS_A_SAMPLE = 2000;

function policyOf(toolCount: number, entryCount: number): Policy {
  const names = Array.from({ length: toolCount }, (_, index) => `tool_${index}`);
  const destinations = [
    { path: "/to", kind: "email" },
    { path: "/url", kind: "url" },
  ];
  const tool = {
    effect: "send",
    approval: "never",
    args: { type: "object", required: ["to"] },
    destinations,
  };
  const rulesFor = (name: string): object[] =>
    Array.from({ length: RULES_A_TOOL }, (_, index) => ({
      id: `${name}-${index}`,
      tools: [name],
      when: `args.amount > ${10_000 + index} && agent != "other"`,
      // biome-ignore lint/suspicious/noThenProperty: a field of the policy
      then: "deny",
    }));
  const allow = Array.from({ length: entryCount }, (_, index) =>
    index % 2
      ? { kind: "url", match: `*.site-${index}.example.com` }
      : { kind: "email", match: `*@firm-${index}.example.com` },
  );
  return Policy.parse({
    tools: Object.fromEntries(names.map((name) => [name, tool])),
    agents: { bot: { tools: names } },
    rules: names.flatMap(rulesFor),
    egress: { allow },
  });
}

/** Calls that go round every tool and across the whole allowlist. */
function callsUnder(toolCount: number, entryCount: number): (() => Verdict)[] {
  const policy = compilePolicy(policyOf(toolCount, entryCount), 1);
  const session = { agent: "bot", principal: { id: "user" }, principalDigest: "", hasTool: true };
  const budget = new Budget(Number.POSITIVE_INFINITY);
  return Array.from({ length: CALLS_A_SAMPLE }, (_, index) => {
    const entry = 2 * ((index * 7919) % (entryCount / 2));
    const args = {
      to: `desk@firm-${entry}.example.com`,
      url: `https://a.site-${entry + 1}.example.com/x`,
      amount: index,
    };
    const material = { policy, args, argsLength: 0, parts: () => [], budget, readingBudget: budget };
    const question = {
      session,
      tool: `tool_${index % toolCount}`,
      turn: 1,
      trigger: "user" as const,
      now: new Date(),
      clean: false,
      isRepeat: false,
      grants: [],
    };
    return () =>
      decide({
        control: { policy, killSwitches: [] },
        question,
        findings: examine(material, question),
        history: NO_HISTORY,
      });
  });
}

export function run(): void {
  const sizes = [
    { name: "10 rules, 10 entries", calls: callsUnder(2, 10), samples: [] as number[] },
    { name: "1,000 rules, 10,000 entries", calls: callsUnder(200, 10_000), samples: [] as number[] },
  ];
  for (let round = 0; round < 15; round++) {
    for (const { calls, samples } of sizes) {
      const allowAll = (): void => {
        if (!calls.every((call) => call().decision === "ALLOW")) throw new Error("A call was not allowed.");
      };
      samples.push((1000 * time(allowAll)) / CALLS_A_SAMPLE);
    }
  }
  const base = median(sizes[0]?.samples ?? []);
  printTable(
    "One decision, with five rules for each tool and two destinations.",
    sizes.map(({ name, samples }) => ({
      policy: name,
      decision: `${median(samples).toFixed(1)} µs`,
      ratio: (median(samples) / base).toFixed(2),
    })),
  );
}
