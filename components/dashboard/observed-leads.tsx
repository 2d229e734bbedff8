import Link from "next/link";
import type { ReactNode } from "react";
import { useLiveQuery } from "@/components/data/queries";
import type { Filters } from "@/components/inbox/filters";
import { useViewer } from "@/components/shell/viewer";
import { Notice } from "@/components/ui/notice";
import type { CallsPage } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import { callsHref } from "./links";

const MOST_COUNTED = 20;
const HIGH_RISK = { only: "observed", risk: "high" };

/** What the figures cannot show: that something alarming ran, and how to get from an empty policy to a useful one. */
export function ObservedLeads({ scope, unknown }: { scope: Filters; unknown: number }): ReactNode {
  const isAdmin = useViewer().person.role === "admin";
  const query = new URLSearchParams({ ...scope, ...HIGH_RISK, limit: String(MOST_COUNTED) });
  const { data: page } = useLiveQuery<CallsPage>("calls", `/calls?${query}`);
  return (
    <>
      {page && page.data.length > 0 && (
        <Notice tone="danger">
          {page.next_cursor && "At least "}
          {counted(page.data.length, "high-risk call")} {page.data.length === 1 ? "was" : "were"} let through
          while observed.{" "}
          <Link href={callsHref(scope, HIGH_RISK)} prefetch={false} className="link">
            See the high-risk calls
          </Link>
        </Notice>
      )}
      {unknown > 0 && (
        <Notice>
          {counted(unknown, "observed call")} used a tool that is not in the policy, which the gate would
          deny.{" "}
          {isAdmin && (
            <Link href="/policy/suggestions" className="link">
              Add tools from the suggestions
            </Link>
          )}
        </Notice>
      )}
    </>
  );
}
