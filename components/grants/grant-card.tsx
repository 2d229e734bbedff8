import { LockOpen, Pin } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { argumentLeaves } from "@/components/calls/argument-leaves";
import { api } from "@/components/data/api";
import { useCanDecide } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { ExactText, OutsideText } from "@/components/ui/outside-text";
import { Countdown, RelativeTime } from "@/components/ui/time";
import { isString, stringifyExact } from "@/lib/core/json/exact-json";
import { isUnder } from "@/lib/core/json/pointer";
import type { Grant } from "@/lib/core/schema/grant";

const STATUS_LABELS: Record<Grant["status"], string> = {
  active: "Active",
  used_up: "Used up",
  expired: "Expired",
  revoked: "Revoked",
};

function Terms({ grant }: { grant: Grant }): ReactNode {
  return (
    <dl className="flex flex-col gap-2 border-t px-4 py-3 empty:hidden">
      {argumentLeaves(grant.args).map(({ pointer, label, value }) => {
        const free = grant.free.some((freed) => isUnder(pointer, freed));
        return (
          <div key={pointer} className="flex gap-x-4 gap-y-0.5 wrap-anywhere max-sm:flex-col">
            <dt className="flex shrink-0 items-start gap-2 sm:w-52">
              <span className="flex w-18 shrink-0">
                <Badge tone={free ? "warning" : "neutral"} icon={free ? LockOpen : Pin}>
                  {free ? "Free" : "Pinned"}
                </Badge>
              </span>
              <code className="text-xs leading-5 text-muted">
                <OutsideText>{label}</OutsideText>
              </code>
            </dt>
            <dd className="min-w-0 whitespace-pre-wrap">
              {free ? (
                <span className="text-muted">May differ in each call</span>
              ) : (
                <ExactText>{isString(value) && value ? value : stringifyExact(value)}</ExactText>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

export function GrantCard({ grant }: { grant: Grant }): ReactNode {
  const active = grant.status === "active";
  // The button and the words keep their room when it ends, so that the cards below do not move.
  const [wasActive] = useState(active);
  const canDecide = useCanDecide();
  return (
    <Card>
      <div className="flex items-start justify-between gap-4 px-4 py-3">
        <div className="min-w-0 wrap-anywhere">
          <h2 className="font-semibold">
            <OutsideText>{grant.agent}</OutsideText>{" "}
            <span className="font-normal text-muted">{wasActive ? "may repeat" : "could repeat"}</span>{" "}
            <OutsideText>{grant.tool}</OutsideText>
          </h2>
          <p className="mt-1 flex items-center gap-x-3 whitespace-nowrap text-muted">
            <Badge tone={active ? "success" : "neutral"}>{STATUS_LABELS[grant.status]}</Badge>
            <span>
              {grant.uses} of {grant.max_uses} used
            </span>
            {active && <Countdown until={grant.expires_at} />}
          </p>
        </div>
        {wasActive && canDecide && (
          <ConfirmDialog
            trigger={
              <Button variant="caution" size="small" disabled={!active}>
                Revoke
              </Button>
            }
            title="Revoke this remembered approval?"
            description={
              <>
                <OutsideText>{`The next ${grant.tool} by ${grant.agent} for ${grant.principal_id}`}</OutsideText>{" "}
                waits for a person. Calls that it allowed and that have not run are cancelled.
              </>
            }
            confirm="Revoke"
            topic="calls"
            onConfirm={() => api(`/grants/${grant.id}`, { method: "DELETE" })}
          />
        )}
      </div>
      <Terms grant={grant} />
      <div className="flex flex-wrap justify-between gap-x-6 gap-y-1 border-t bg-canvas px-4 py-2.5 text-xs text-muted wrap-anywhere">
        <p>
          Only in{" "}
          <Link className="link" prefetch={false} href={`/history?session_id=${grant.session_id}`}>
            session …{grant.session_id.slice(-8)}
          </Link>{" "}
          for <OutsideText>{grant.principal_id}</OutsideText>
        </p>
        <p>
          Given by {grant.granted_by} <RelativeTime at={grant.created_at} /> with{" "}
          <Link className="link" prefetch={false} href={`/approvals/${grant.call_id}`}>
            this call
          </Link>
        </p>
      </div>
    </Card>
  );
}
