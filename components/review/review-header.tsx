import { Clock, Users } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { EventsLink } from "@/components/audit/events-link";
import { RiskBadge } from "@/components/calls/call-badges";
import { callTitle } from "@/components/calls/call-sentence";
import { CallTitle } from "@/components/calls/call-title";
import { Badge } from "@/components/ui/badge";
import { OutsideText } from "@/components/ui/outside-text";
import { Countdown, RelativeTime } from "@/components/ui/time";
import { binding } from "@/lib/core/gate/requirements";
import type { CallContext, Review } from "@/lib/core/schema/call";
import { EscalationNote } from "./escalation-note";
import { KeyHelp } from "./key-help";

/** One person can count towards several requirements, so with several no total is promised. */
function QuorumProgress({ requirements, still_needed, votes }: Review): ReactNode {
  const [first, ...others] = binding(requirements);
  if (!first || (first.quorum === 1 && others.length === 0)) return null;
  return (
    <Badge tone="accent" icon={Users}>
      {others.length === 0
        ? `${first.quorum - (still_needed[0]?.quorum ?? 0)} of ${first.quorum} approvals`
        : `Approvals so far: ${votes.length}`}
    </Badge>
  );
}

export function ReviewHeader({ review, context }: { review: Review; context: CallContext }): ReactNode {
  const { call } = review;
  const { id, email, tenant } = context.principal;
  const pending = call.status === "pending";
  const description = context.tool_description;
  const isServers = context.tool_described_by === "server";
  return (
    <div className="flex items-start justify-between gap-x-6 gap-y-1 max-lg:flex-col-reverse">
      <div className="min-w-0 wrap-anywhere">
        <h1 className="text-lg font-semibold tracking-tight sm:text-xl">
          <CallTitle pieces={callTitle(review)} />
        </h1>
        <p className="mt-1 text-muted max-sm:text-xs">
          {call.agent} {pending ? "wants" : "asked"} to run{" "}
          <code className="text-[0.92em] text-ink">
            <OutsideText>{call.tool}</OutsideText>
          </code>
          {description && !isServers && ` (${description.replace(/\.$/, "")})`} for{" "}
          <OutsideText>{`${email ?? id}${tenant ? ` at ${tenant}` : ""}`}</OutsideText> ·{" "}
          <RelativeTime at={call.created_at} /> ·{" "}
          <Link href={`/sessions/${call.session_id}`} prefetch={false} className="link">
            Timeline
          </Link>
          <EventsLink call={call} />
        </p>
        {description && isServers && (
          <p className="mt-1 line-clamp-2 text-xs text-muted" title={description}>
            Its server says, unchecked: “<OutsideText>{description.replace(/\s+/g, " ")}</OutsideText>”
          </p>
        )}
        <EscalationNote {...review} />
      </div>
      <div className="flex shrink-0 flex-wrap items-center gap-x-3">
        <RiskBadge risk={call.risk} />
        {pending && <QuorumProgress {...review} />}
        {pending && (
          <span className="flex items-center gap-1.5 text-muted">
            <Clock className="size-3.5" />
            <Countdown until={call.expires_at} />
          </span>
        )}
        <KeyHelp />
      </div>
    </div>
  );
}
