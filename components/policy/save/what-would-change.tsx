import { useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Badge } from "@/components/ui/badge";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import {
  describeUnreached,
  describeWaived,
  overridesDenial,
  warnOfDenials,
} from "@/lib/core/policy/describe-simulation";
import { counted } from "@/lib/core/schema/counted";
import type { Preview } from "@/lib/core/schema/simulation";

type Change = Preview["changes"][number];

function AnswerBadge({
  answer: { decision, requirements, waived_by, observed },
}: {
  answer: Change["after"];
}): ReactNode {
  if (decision === "ALLOW") return <Badge tone="success">{waived_by ? "Waived" : "Allowed"}</Badge>;
  const isHeld = decision === "REQUIRE_HUMAN_APPROVAL";
  if (observed) return <Badge>Observed, would {isHeld ? "wait" : "be refused"}</Badge>;
  if (!isHeld) return <Badge tone="danger">Refused</Badge>;
  const quorum = Math.max(1, ...requirements.map((requirement) => requirement.quorum));
  return <Badge tone="warning">Needs {quorum === 1 ? "a person" : `${quorum} people`}</Badge>;
}

function ChangeRow({ change }: { change: Change }): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2">
      <div className="min-w-48 flex-1 wrap-anywhere">
        <Link href={`/approvals/${change.call_id}`} prefetch={false} className="link">
          <OutsideText>{change.tool}</OutsideText>
        </Link>{" "}
        <span className="text-muted">
          by <OutsideText>{change.agent}</OutsideText> · <RelativeTime at={change.created_at} />
        </span>{" "}
        {change.denied_by_person && (
          <Badge tone={overridesDenial(change) ? "danger" : "neutral"}>A person denied it</Badge>
        )}
        <p className="text-xs text-muted">
          <OutsideText>{change.after.reasons.map(({ message }) => message).join(" ")}</OutsideText>
        </p>
      </div>
      <div className="flex flex-wrap items-center gap-1.5 text-muted">
        <AnswerBadge answer={change.before} />
        <ArrowRight />
        <span className="sr-only">becomes</span>
        <AnswerBadge answer={change.after} />
        {change.new_sessions_only && <span className="text-xs">in new sessions only</span>}
      </div>
    </li>
  );
}

function summarise(preview: Preview): string {
  const { replayed, changes } = preview;
  if (replayed === 0) return "There are no recent calls to replay.";
  const total = `${changes.length || "None"} of ${counted(replayed, "recent call")} would get a different answer.`;
  return [total, ...describeWaived(preview)].join(" ");
}

export function WhatWouldChange({ json, version }: { json: string; version: number }): ReactNode {
  const query = useQuery({
    queryKey: ["policy-preview", version, json],
    queryFn: () => api<Preview>("/policy/preview", { method: "POST", json }),
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {(preview) => (
        <>
          {warnOfDenials(preview) && (
            <Notice tone="danger" role="alert" title={warnOfDenials(preview)}>
              Open the calls that are marked below, and tighten the bounds unless those denials were mistakes.
            </Notice>
          )}
          {preview.unreached && (
            <Notice tone="warning" title="Running sessions do not get new tools">
              <OutsideText>{describeUnreached(preview).join(" ")}</OutsideText>
            </Notice>
          )}
          <p className="text-muted">
            <OutsideText>{summarise(preview)}</OutsideText>
          </p>
          <ul className="relative max-h-64 divide-y overflow-y-auto rounded-lg border empty:hidden">
            {preview.changes.map((change) => (
              <ChangeRow key={change.call_id} change={change} />
            ))}
          </ul>
        </>
      )}
    </Loaded>
  );
}
