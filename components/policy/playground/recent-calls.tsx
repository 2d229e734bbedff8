import { clsx } from "clsx";
import type { ReactNode } from "react";
import { StatusBadge } from "@/components/calls/call-badges";
import { callTitle } from "@/components/calls/call-sentence";
import { CallTitle } from "@/components/calls/call-title";
import { useLiveList } from "@/components/data/queries";
import { Card } from "@/components/ui/card";
import { Loaded } from "@/components/ui/loaded";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import type { ListedCall } from "@/lib/core/schema/call";

export function RecentCalls({
  chosen,
  onChoose,
}: {
  chosen?: string;
  onChoose: (id: string) => void;
}): ReactNode {
  return (
    <Loaded query={useLiveList<ListedCall>("calls", "/calls", { limit: "30" })}>
      {(calls) => (
        <Card>
          {calls.length === 0 && (
            <p className="px-4 py-6 text-center text-muted">No agent has made a call yet.</p>
          )}
          <ul aria-label="Recent calls" className="max-h-64 divide-y overflow-y-auto lg:max-h-120">
            {calls.map((call) => (
              <li key={call.id}>
                <button
                  type="button"
                  aria-pressed={call.id === chosen}
                  className={clsx(
                    "flex w-full items-center gap-3 px-3 py-2 text-left -outline-offset-2",
                    call.id === chosen ? "bg-accent-soft" : "hover:bg-sunken",
                  )}
                  onClick={() => onChoose(call.id)}
                >
                  <span className="min-w-0 flex-1">
                    <span className="block truncate font-medium">
                      <CallTitle
                        pieces={callTitle({ call, destinations: call.destinations, headline: call.headline })}
                      />
                    </span>
                    <span className="block truncate text-xs text-muted">
                      <OutsideText>{call.agent}</OutsideText> · <RelativeTime at={call.created_at} />
                    </span>
                  </span>
                  <StatusBadge call={call} />
                </button>
              </li>
            ))}
          </ul>
        </Card>
      )}
    </Loaded>
  );
}
