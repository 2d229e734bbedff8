import { useQuery } from "@tanstack/react-query";
import { Eye } from "lucide-react";
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { api } from "@/components/data/api";
import { formatMoment } from "@/components/ui/format-time";
import { OutsideText } from "@/components/ui/outside-text";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { Page } from "@/lib/core/schema/common";
import type { ObservedAgent } from "@/lib/core/schema/policy";
import { useReadsEverything } from "./viewer";

const [SOONEST_MS, LATEST_MS] = [1000, 60_000];

/** No event says that a time has passed. The server is asked then, since its clock is the one that counts. */
function useObserved(atLoad: ObservedAgent[]): ObservedAgent[] {
  const { data = atLoad } = useQuery({
    queryKey: ["control", "/observing"],
    queryFn: async () => (await api<Page<ObservedAgent>>("/observing")).data,
    refetchInterval({ state: { data: [first] = atLoad } }) {
      if (!first) return false;
      return Math.min(LATEST_MS, Math.max(SOONEST_MS, Date.parse(first.until) - Date.now()));
    },
  });
  return data;
}

/** `atLoad` comes with the page, so that nothing moves once it is shown. */
export function ObservingNotice({ atLoad }: { atLoad: ObservedAgent[] }): ReactNode {
  const observed = useObserved(atLoad);
  // The server does not know the reader's time zone.
  const isHydrated = useHydrated();
  const hasDashboard = useReadsEverything();
  const [first, second] = observed;
  if (!first) return null;
  const week = new URLSearchParams({ range: "7d", ...(!second && { agent: first.agent }) });
  return (
    <section
      aria-label="Observed agents"
      className="flex gap-2.5 border-b bg-warning-soft px-4 py-2 text-warning md:px-8"
    >
      <Eye className="mt-0.5" />
      <div className="flex min-w-0 flex-1 flex-wrap justify-between gap-x-6">
        <p className="max-h-24 min-w-0 overflow-y-auto text-ink wrap-anywhere">
          <span className="font-semibold text-warning">Observed, not gated: </span>
          {observed.map(({ agent, until }, index) => (
            <Fragment key={agent}>
              {index > 0 && "; "}
              <span className="font-medium">
                <OutsideText>{agent}</OutsideText>
              </span>{" "}
              until{" "}
              <time dateTime={until} className="whitespace-nowrap">
                {isHydrated ? formatMoment(until) : `${until.slice(0, 16).replace("T", " ")} UTC`}
              </time>
            </Fragment>
          ))}
        </p>
        {hasDashboard && (
          <Link
            href={`/dashboard?${week}`}
            prefetch={false}
            className="text-ink underline underline-offset-2"
          >
            What the gate would have done
          </Link>
        )}
      </div>
    </section>
  );
}
