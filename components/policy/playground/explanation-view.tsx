import type { ReactNode } from "react";
import { ORIGIN_BADGES } from "@/components/review/origin-badges";
import { Paged } from "@/components/review/pager";
import { Badge, type BadgeProps } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { formatMoment } from "@/components/ui/format-time";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { Tone } from "@/components/ui/tone";
import { childLabel } from "@/lib/core/json/argument-label";
import { keysOf } from "@/lib/core/json/pointer";
import { describeTriedWaiver, WAIVER_RESULTS } from "@/lib/core/policy/describe-simulation";
import type { Explanation, GateStage, GateStep, TriedWaiver } from "@/lib/core/schema/simulation";
import { describeApprovers } from "./describe-approvers";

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
  ask: { tone: "warning", children: "Needs approval" },
  deny: { tone: "danger", children: "Refuses" },
  skipped: { children: "Not reached" },
};

const WAIVER_TONES: Record<TriedWaiver["result"], Tone> = {
  applies: "success",
  does_not_apply: "neutral",
  error: "danger",
  overruled: "warning",
  not_needed: "neutral",
};

/** An explanation lacks the arguments, so a number is taken for a place in a list. */
function labelOf(pointer: string): string {
  return keysOf(pointer).reduce((label, key) => childLabel(label, key, /^\d+$/.test(key)), "");
}

function Verdict({
  decision,
  reasons,
  requirements,
  shortages,
  waived_by,
  observed_until,
}: Explanation): ReactNode {
  const title = (words: string): string => (observed_until ? `If enforced: ${words.toLowerCase()}` : words);
  if (decision === "ALLOW") {
    return (
      <Notice role="status" tone="success" title={title("Allowed without a person")}>
        {waived_by && <OutsideText>{`The waiver “${waived_by}” lets it run.`}</OutsideText>}
      </Notice>
    );
  }
  if (decision !== "REQUIRE_HUMAN_APPROVAL") {
    return (
      <Notice role="status" tone="danger" title={title("Refused")}>
        <OutsideText>{[...new Set(reasons.map(({ message }) => message))].join(" ")}</OutsideText> Nobody is
        asked.
      </Notice>
    );
  }
  return (
    <Notice role="status" tone="warning" title={title("Held for approval")}>
      <OutsideText>{describeApprovers(requirements)}</OutsideText>
      {shortages?.map((shortage) => (
        <p key={shortage} className="mt-1 font-medium">
          <OutsideText>{`${shortage}.`}</OutsideText>
        </p>
      ))}
    </Notice>
  );
}

interface FindingProps {
  name: string;
  badge: BadgeProps;
  reasons: { message: string; detail?: string }[];
}

function Finding({ name, badge, reasons }: FindingProps): ReactNode {
  const distinct = new Map(reasons.map((reason) => [reason.message, reason.detail]));
  return (
    <li aria-label={name} className="flex flex-col gap-1 px-4 py-2.5 wrap-anywhere">
      <div className="flex items-center justify-between gap-3 font-medium">
        <span>
          <OutsideText>{name}</OutsideText>
        </span>
        <Badge {...badge} />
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

function Waivers({ waivers }: Explanation): ReactNode {
  if (waivers.length === 0) return null;
  return (
    <Section title="Waivers">
      <Card>
        <ul className="divide-y">
          {waivers.map((waiver) => (
            <Finding
              key={waiver.id}
              name={waiver.id}
              badge={{ tone: WAIVER_TONES[waiver.result], children: WAIVER_RESULTS[waiver.result] }}
              reasons={describeTriedWaiver(waiver).map((message) => ({ message, detail: waiver.detail }))}
            />
          ))}
        </ul>
      </Card>
    </Section>
  );
}

function Circumstances({ facts, clean }: Explanation): ReactNode {
  return (
    <Section title="Facts" aside={<Badge>{clean ? "Clean session" : "Session not clean"}</Badge>}>
      <Card className="px-4 py-2.5">
        {facts && Object.keys(facts).length > 0 ? (
          <pre className="text-xs/5 whitespace-pre-wrap wrap-anywhere">
            <OutsideText>{JSON.stringify(facts, null, 2)}</OutsideText>
          </pre>
        ) : (
          <p className="text-muted">None were stated with this call.</p>
        )}
      </Card>
    </Section>
  );
}

function BadgeList({ title, rows }: { title: string; rows: [text: string, badge: BadgeProps][] }): ReactNode {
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
  const { steps, destinations, trace, observed_until } = explanation;
  return (
    <>
      {observed_until && (
        <Notice tone="warning" title="Nothing is being enforced">
          This agent is observed until {formatMoment(observed_until)}. Until then the call runs, whatever the
          gate makes of it.
        </Notice>
      )}
      <Verdict {...explanation} />
      <Waivers {...explanation} />
      <Section title="Steps">
        <Card>
          <ol className="divide-y">
            {steps.map(({ stage, result, reasons }) => (
              <Finding key={stage} name={STAGES[stage]} badge={RESULTS[result]} reasons={reasons} />
            ))}
          </ol>
        </Card>
      </Section>
      <Circumstances {...explanation} />
      <BadgeList
        title="Destinations"
        rows={destinations.map(({ path, value, listed, guessed }) => [
          `${labelOf(path)}: ${value}`,
          listed
            ? { tone: "success", children: "Allowlisted" }
            : guessed
              ? { tone: "warning", children: "May be a destination" }
              : { tone: "danger", children: "Not allowlisted" },
        ])}
      />
      <BadgeList
        title="Where the arguments came from"
        rows={trace.map(({ path, origin }) => [labelOf(path), ORIGIN_BADGES[origin]])}
      />
    </>
  );
}
