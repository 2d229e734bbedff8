import Link from "next/link";
import type { ReactNode } from "react";
import { useReadsEverything } from "@/components/shell/viewer";
import type { Call } from "@/lib/core/schema/call";

/** Replicas' clocks differ, and by less than this. */
const CLOCK_MARGIN_MS = 3_600_000;

/** For the end of a line of facts about a call. The period spares the search all earlier events. */
export function EventsLink({ call }: { call: Call }): ReactNode {
  if (!useReadsEverything()) return null;
  const from = new Date(Date.parse(call.created_at) - CLOCK_MARGIN_MS).toISOString();
  return (
    <>
      {" · "}
      <Link
        href={`/audit?resource=${call.id}&from=${from}`}
        prefetch={false}
        className="link whitespace-nowrap"
      >
        Audit events
      </Link>
    </>
  );
}
