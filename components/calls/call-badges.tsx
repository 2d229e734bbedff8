import { Eye, ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Call } from "@/lib/core/schema/call";
import type { Risk } from "@/lib/core/schema/trace";
import { describeStatus } from "./describe-status";
import { describeWould } from "./describe-would";

export function StatusBadge({ call }: { call: Call }): ReactNode {
  const { tone, label } = describeStatus(call);
  return <Badge tone={tone}>{label}</Badge>;
}

export function WouldBadge({ call: { would } }: { call: Call }): ReactNode {
  if (!would) return null;
  const { tone, label } = describeWould(would);
  return (
    <Badge tone={tone} icon={Eye}>
      {label}
    </Badge>
  );
}

/** Low risk is not green: it is advice, never a reason to approve. */
export function RiskBadge({ risk }: { risk: Risk | undefined }): ReactNode {
  if (risk === "high") {
    return (
      <Badge tone="danger" icon={ShieldAlert}>
        High risk
      </Badge>
    );
  }
  if (risk === "medium") return <Badge tone="warning">Medium risk</Badge>;
  return risk && <Badge>Low risk</Badge>;
}
