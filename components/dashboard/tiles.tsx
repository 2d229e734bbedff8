import { clsx } from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Filters } from "@/components/inbox/filters";
import { Card } from "@/components/ui/card";
import { QUICK_APPROVAL_SECONDS } from "@/lib/core/limits";
import { counted } from "@/lib/core/schema/counted";
import type { Figures } from "@/lib/core/schema/stats";
import { formatBytes, formatCount, formatSeconds, formatShare } from "./format";
import { bypassHref, callsHref, NEEDED_PERSON } from "./links";

interface TileProps {
  title: string;
  value: string;
  note: string;
  href?: string;
  isAlarming?: boolean;
}

export function Tile({ title, value, note, href, isAlarming }: TileProps): ReactNode {
  const body = (
    <>
      <p className="font-medium text-muted">{title}</p>
      <p className={clsx("my-1 text-2xl font-semibold tracking-tight", isAlarming && "text-danger")}>
        {value}
      </p>
      <p className="text-xs text-muted">{note}</p>
    </>
  );
  return (
    <Card>
      {href ? (
        <Link
          href={href}
          prefetch={false}
          className="block h-full rounded-lg p-4 -outline-offset-2 hover:bg-sunken"
        >
          {body}
        </Link>
      ) : (
        <div className="p-4">{body}</div>
      )}
    </Card>
  );
}

export function outOf(part: number, whole: number, noun: string): string {
  return `${formatCount(part)} of ${counted(whole, noun)}`;
}

export function Tiles({ totals, scope }: { totals: Figures; scope: Filters }): ReactNode {
  const only = (name: string): string => callsHref(scope, { only: name });
  const calls = totals.calls - totals.observed;
  const callNoun = totals.observed > 0 ? "gated call" : "call";
  const { bypass_attempts, redemption_attempts, approvals, quick_approvals } = totals;
  return (
    <div className="grid grid-cols-2 gap-3 lg:grid-cols-4">
      <Tile
        title="Unauthorized calls"
        value={formatShare(totals.unauthorized, calls)}
        note={outOf(totals.unauthorized, calls, callNoun)}
        href={only("unauthorized")}
      />
      <Tile
        title="Bypass attempts"
        value={formatCount(bypass_attempts)}
        note={
          redemption_attempts > 0
            ? `${formatShare(bypass_attempts, redemption_attempts)} of attempts to redeem`
            : "No attempt to redeem"
        }
        href={bypassHref(scope)}
        isAlarming={bypass_attempts > 0}
      />
      <Tile
        title="Data stopped"
        value={formatBytes(totals.bytes_stopped)}
        note="Sensitive, and never sent"
        href={only("data_stopped")}
      />
      <Tile
        title="Data released"
        value={formatBytes(totals.bytes_released)}
        note="Sensitive, sent with approval"
        href={only("data_released")}
      />
      <Tile
        title="Needed a person"
        value={formatShare(totals.needed_person, calls)}
        note={outOf(totals.needed_person, calls, callNoun)}
        href={callsHref(scope, NEEDED_PERSON)}
      />
      <Tile
        title="Time to decision"
        value={formatSeconds(totals.median_seconds)}
        note={
          totals.decided > 0
            ? `Median · p90 ${formatSeconds(totals.p90_seconds)}`
            : "Nobody has decided a call"
        }
        href={only("decided")}
      />
      <Tile
        title="No outcome"
        value={formatCount(totals.no_outcome)}
        note={`${formatCount(totals.redeemed)} redeemed in all`}
        href={only("no_outcome")}
      />
      <Tile
        title="Quick approvals"
        value={formatShare(quick_approvals, approvals)}
        note={`${outOf(quick_approvals, approvals, "approval")} within ${QUICK_APPROVAL_SECONDS}\u00a0s`}
        href={only("quickly_approved")}
      />
    </div>
  );
}
