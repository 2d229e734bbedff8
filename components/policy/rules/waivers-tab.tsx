"use client";

import { FastForward } from "lucide-react";
import type { ReactNode } from "react";
import { celToClauses } from "@/lib/core/policy/conditions";
import { openBelow } from "@/lib/core/policy/open-bounds";
import { toolsNamed } from "@/lib/core/policy/tool-patterns";
import type { Waiver } from "@/lib/core/schema/policy";
import { ConditionText, WhenField } from "../conditions/when-field";
import { type OwnFieldsProps, type SectionKind, SectionTab } from "./section-tab";

const EXAMPLES = {
  "A small amount, within the order's total":
    "args.amount > 0 && args.amount <= 100 && args.amount <= facts.order.total",
  "The principal's own record": "facts.order.customer == principal.id",
  "No outsider's text has reached the session": "clean",
  "An argument that may be absent": "(!has(args.cc) || size(args.cc) == 0)",
};

function WaiverFields({ policy, item, change }: OwnFieldsProps<Waiver>): ReactNode {
  const tools = toolsNamed(policy, item.tools ?? []).map(([, tool]) => tool);
  return (
    <WhenField
      policy={policy}
      tools={item.tools}
      hint="A matching call runs without a person. If it lacks an argument or a fact that is named here, it waits."
      examples={EXAMPLES}
      openBelow={openBelow(celToClauses(item.when ?? ""), tools)}
      value={item.when}
      onChange={(when) => change({ when })}
    />
  );
}

const WAIVERS: SectionKind<Waiver> = {
  section: "waivers",
  noun: "waiver",
  icon: FastForward,
  intro: "A waiver lets calls within its bounds run without a person. Rules and limits still win.",
  empty:
    "Spare reviewers the calls that are safe whatever the agent has read, such as small refunds within an order's total.",
  removal: "The calls that it lets run will wait for a person again.",
  exampleId: "small-refund",
  needsTools: true,
  blank: {},
  isStarted: ({ when }) => when !== undefined,
  describe: ({ when }) => <ConditionText when={when} />,
  Fields: WaiverFields,
};

export function WaiversTab(): ReactNode {
  return <SectionTab kind={WAIVERS} />;
}
