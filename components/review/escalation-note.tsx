import { clsx } from "clsx";
import type { ReactNode } from "react";
import { formatDuration, formatMoment } from "@/components/ui/format-time";
import { escalationsAhead, escalationsMade, escalationTime } from "@/lib/core/gate/escalation";
import { binding } from "@/lib/core/gate/requirements";
import type { Review } from "@/lib/core/schema/call";

/** When and to whom a call escalates, or has. */
export function EscalationNote({ call, requirements }: Review): ReactNode {
  const isPending = call.status === "pending";
  const made = escalationsMade(binding(requirements)).map(
    ({ group, after }) =>
      `Escalated to ${group} after ${formatDuration(after * 1000)}${isPending ? ", who may now decide it too" : ""}.`,
  );
  const ahead = (isPending ? escalationsAhead(requirements) : []).flatMap((escalation) => {
    const at = escalationTime(new Date(call.created_at), escalation);
    if (at >= new Date(call.expires_at)) return [];
    return `Escalates to ${escalation.group} on ${formatMoment(at.toISOString())} if it is still waiting. They may then decide it too.`;
  });
  const text = [...new Set([...made, ...ahead])].join(" ");
  const tone = isPending && made.length > 0 ? "font-medium text-accent" : "text-muted";
  return text && <p className={clsx("mt-1 max-sm:text-xs", tone)}>{text}</p>;
}
