import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { argumentLeaves } from "@/components/calls/argument-leaves";
import { RiskBadge, StatusBadge } from "@/components/calls/call-badges";
import { Card } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import { Countdown, RelativeTime } from "@/components/ui/time";
import type { ListedCall } from "@/lib/schema/call";

/** Enough to tell calls apart. Nothing can be approved from here, so it may be cut short. */
function preview({ args }: ListedCall): string {
  return argumentLeaves(args)
    .slice(0, 2)
    .map(({ value }) => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 120))
    .join(" · ");
}

function CallRow({ call }: { call: ListedCall }): ReactNode {
  const pending = call.status === "pending";
  return (
    <Link
      href={`/approvals/${call.id}`}
      prefetch={false}
      className="flex gap-x-4 gap-y-2 px-4 py-3 max-sm:flex-col sm:items-center -outline-offset-2 hover:bg-sunken/60"
    >
      <div className="min-w-0 flex-1">
        <p className="truncate">
          <code className="mr-2 text-[0.8125rem] font-semibold">
            <OutsideText>{call.tool}</OutsideText>
          </code>
          <OutsideText>{preview(call)}</OutsideText>
        </p>
        <p className="mt-0.5 truncate text-muted">
          {call.agent} for <OutsideText>{`${call.principal_id}: “${call.intent}”`}</OutsideText>
        </p>
      </div>
      <div className="flex items-center justify-between gap-1 text-xs text-muted">
        {pending ? <RiskBadge risk={call.risk} /> : <StatusBadge call={call} />}
        <span className="text-right sm:w-22">
          {pending ? <Countdown until={call.expires_at} /> : <RelativeTime at={call.created_at} />}
        </span>
      </div>
      <ChevronRight className="text-muted max-sm:hidden" />
    </Link>
  );
}

export function CallList({ label, calls }: { label: string; calls: ListedCall[] }): ReactNode {
  return (
    <Card>
      <ul aria-label={label} className="divide-y">
        {calls.map((call) => (
          <li key={call.id}>
            <CallRow call={call} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
