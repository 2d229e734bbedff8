import { Zap } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { RiskBadge, StatusBadge, WouldBadge } from "@/components/calls/call-badges";
import { callTitle } from "@/components/calls/call-sentence";
import { CallTitle } from "@/components/calls/call-title";
import { describeEdits } from "@/components/calls/describe-edits";
import { describeStatus } from "@/components/calls/describe-status";
import { VotesAndOutcome } from "@/components/review/call-state";
import { Badge } from "@/components/ui/badge";
import { OutsideText } from "@/components/ui/outside-text";
import type { TimelineEntry } from "@/lib/core/schema/timeline";
import { Step } from "./step";

type CallEntry = Extract<TimelineEntry, { kind: "call" }>;

function describeDecision({ call, remembered_by }: CallEntry): string {
  if (remembered_by) return `Allowed by an approval that ${remembered_by.name} had remembered.`;
  const [first, ...others] = call.erased ? [] : (call.would_reasons ?? call.reasons);
  const why = first && `${first.message}${others.length > 0 ? ` (and ${others.length} more)` : ""}`;
  if (call.would) return `Observed, so not gated. ${why ?? ""}`;
  if (call.waived_by) return `Allowed by the waiver “${call.waived_by}”.`;
  if (call.decision === "ALLOW") return "Allowed by the policy.";
  const verb = call.decision === "REQUIRE_HUMAN_APPROVAL" ? "Held" : "Refused";
  if (!why) return verb === "Held" ? "Held for a person." : "Refused by the gate.";
  return `${verb}: ${why}`;
}

export function CallStep(entry: CallEntry): ReactNode {
  const { at, call, votes } = entry;
  const { tone, sentence } = describeStatus(call);
  return (
    <Step
      framed
      icon={Zap}
      tone={tone}
      at={at}
      title={
        <Link href={`/approvals/${call.id}`} prefetch={false} className="link">
          <CallTitle pieces={callTitle(entry)} />
        </Link>
      }
      badges={
        <>
          <StatusBadge call={call} />
          <WouldBadge call={call} />
          {call.risk === "high" && <RiskBadge risk={call.risk} />}
          {call.edited && <Badge>Edited</Badge>}
          {call.erased && <Badge>Arguments erased</Badge>}
        </>
      }
    >
      <div>
        <p className="line-clamp-4 text-muted">
          <OutsideText>{describeDecision(entry)}</OutsideText>
        </p>
        {call.edited && (
          <p className="mt-1">
            <OutsideText>{describeEdits(call, entry.edits)}</OutsideText>
          </p>
        )}
        {call.status === "cancelled" && <p className="mt-1">{sentence}</p>}
        <div className="line-clamp-6">
          <VotesAndOutcome call={call} votes={votes} />
        </div>
      </div>
    </Step>
  );
}
