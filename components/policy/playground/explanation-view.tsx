import type { ReactNode } from "react";
import { ORIGIN_BADGES } from "@/components/review/origin-badges";
import { Paged } from "@/components/review/pager";
import { describeRequirement } from "@/components/review/reasons";
import { Badge, type BadgeProps } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { binding } from "@/lib/core/gate/requirements";
import type { Explanation, GateStage, GateStep } from "@/lib/core/schema/simulation";

const STAGES: Record<GateStage, string> = {
  kill_switch: "Kill switch",
  tool: "Tool",
  args: "Arguments",
  rules: "Rules",
  limits: "Limits",
  egress: "Destinations",
  data: "Data protection",
  approval: "Approval",
};

const RESULTS: Record<GateStep["result"], BadgeProps> = {
  pass: { tone: "success", children: "Passes" },
  ask: { tone: "warning", children: "Asks a person" },
  deny: { tone: "danger", children: "Refuses" },
  skipped: { children: "Not reached" },
};

function Verdict({ decision, requirements }: Explanation): ReactNode {
  if (decision === "ALLOW") return <Notice role="status" tone="success" title="Allowed without a person" />;
  if (decision !== "REQUIRE_HUMAN_APPROVAL") {
    return (
      <Notice role="status" tone="danger" title="Refused">
        The agent gets <code>{decision}</code>, and nobody is asked.
      </Notice>
    );
  }
  return (
    <Notice role="status" tone="warning" title="Held for a person">
      {binding(requirements).map(describeRequirement).join(" ")}
    </Notice>
  );
}

function Step({ stage, result, reasons }: GateStep): ReactNode {
  const distinct = new Map(reasons.map((reason) => [reason.message, reason.detail]));
  return (
    <li aria-label={STAGES[stage]} className="flex flex-col gap-1 px-4 py-2.5 wrap-anywhere">
      <div className="flex items-center justify-between gap-3 font-medium">
        {STAGES[stage]}
        <Badge {...RESULTS[result]} />
      </div>
      {[...distinct].map(([message, detail]) => (
        <div key={message} className="text-muted">
          <OutsideText>{message}</OutsideText>
          {detail && (
            <p className="mt-1 rounded bg-sunken px-2 py-1 font-mono text-xs text-ink">
              <OutsideText>{detail}</OutsideText>
            </p>
          )}
        </div>
      ))}
    </li>
  );
}

function Facts({ title, rows }: { title: string; rows: [text: string, badge: BadgeProps][] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <Section title={title}>
      <Card>
        <Paged items={[...new Map(rows)]} size={20} unit="rows">
          {(shown) => (
            <ul className="divide-y">
              {shown.map(([text, badge]) => (
                <li key={text} className="flex items-center justify-between gap-3 px-4 py-2.5">
                  <span className="min-w-0 font-mono text-xs wrap-anywhere">
                    <OutsideText>{text}</OutsideText>
                  </span>
                  <Badge {...badge} />
                </li>
              ))}
            </ul>
          )}
        </Paged>
      </Card>
    </Section>
  );
}

export function ExplanationView(explanation: Explanation): ReactNode {
  const { steps, destinations, trace } = explanation;
  return (
    <>
      <Verdict {...explanation} />
      <Card>
        <ol aria-label="Steps" className="divide-y">
          {steps.map((step) => (
            <Step key={step.stage} {...step} />
          ))}
        </ol>
      </Card>
      <Facts
        title="Destinations"
        rows={destinations.map(({ path, value, listed }) => [
          `${path}: ${value}`,
          listed
            ? { tone: "success", children: "Allowlisted" }
            : { tone: "danger", children: "Not allowlisted" },
        ])}
      />
      <Facts
        title="Where the arguments came from"
        rows={trace.map(({ path, origin }) => [path, ORIGIN_BADGES[origin]])}
      />
    </>
  );
}
