import { Clock } from "lucide-react";
import type { ReactNode } from "react";
import { RiskBadge } from "@/components/calls/call-badges";
import { OutsideText } from "@/components/ui/outside-text";
import { Countdown, RelativeTime } from "@/components/ui/time";
import type { Call, CallContext } from "@/lib/schema/call";

export function ReviewHeader({ call, context }: { call: Call; context: CallContext }): ReactNode {
  const { id, email, tenant } = context.principal;
  const pending = call.status === "pending";
  const facts = [
    context.tool_description?.replace(/\.$/, ""),
    `For ${email ?? id}${tenant ? ` at ${tenant}` : ""}`,
  ];
  return (
    <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-2">
      <div className="min-w-0 wrap-anywhere">
        <h1 className="text-xl font-semibold tracking-tight">
          {call.agent}{" "}
          <span className="font-normal text-muted">{pending ? "wants to run" : "asked to run"}</span>{" "}
          <OutsideText>{call.tool}</OutsideText>
        </h1>
        <p className="mt-1 text-muted">
          <OutsideText>{facts.filter(Boolean).join(" · ")}</OutsideText> ·{" "}
          <RelativeTime at={call.created_at} />
        </p>
      </div>
      <div className="flex h-7 items-center gap-3">
        <RiskBadge risk={call.risk} />
        {pending && (
          <span className="flex items-center gap-1.5 text-muted">
            <Clock className="size-3.5" />
            <Countdown until={call.expires_at} />
          </span>
        )}
      </div>
    </div>
  );
}
