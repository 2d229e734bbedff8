"use client";

import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { api, hasStatus } from "@/components/data/api";
import { useLiveQuery } from "@/components/data/queries";
import { QueueStrip } from "@/components/queue/queue-strip";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { CallContext, Review } from "@/lib/core/schema/call";
import { CallDetails } from "./call-details";
import { DecisionBar } from "./decision-bar";
import { ReviewHeader } from "./review-header";
import { useNewWatchers, WatchersContext } from "./unseen";
import { useTypingWatch } from "./use-keys";

export function ReviewScreen({ callId }: { callId: string }): ReactNode {
  const path = `/calls/${encodeURIComponent(callId)}`;
  const review = useLiveQuery<Review>("calls", `${path}/review`);
  const context = useQuery({
    queryKey: ["context", callId],
    queryFn: () => api<CallContext>(`${path}/context`),
    staleTime: Number.POSITIVE_INFINITY,
  });

  const [cameByMove] = useState(useHydrated());
  const { watchers, unseen } = useNewWatchers();
  useTypingWatch();

  const isGone = hasStatus(review.error, 404);
  // Nobody is offered a decision before the sources are on the screen too.
  const data = review.data && context.data && { review: review.data, context: context.data };
  // Scrolling changes what is unseen, and must not draw the call again.
  const details = useMemo(
    () =>
      review.data &&
      context.data && (
        <>
          <ReviewHeader review={review.data} context={context.data} />
          <QueueStrip call={review.data.call} />
          <WatchersContext value={watchers}>
            <CallDetails key={review.data.call.args_digest} review={review.data} context={context.data} />
          </WatchersContext>
        </>
      ),
    [review.data, context.data, watchers],
  );
  return (
    <>
      <div className="mx-auto flex w-full max-w-7xl flex-1 flex-col gap-3 px-4 py-3 sm:gap-5 sm:py-6 md:px-8">
        {isGone ? (
          <EmptyState
            icon={SearchX}
            title="Call not found"
            action={<ButtonLink href="/">Go to the inbox</ButtonLink>}
          >
            There is no call for you at this address. It may be for other people to decide, or the link may
            have been cut short.
          </EmptyState>
        ) : (
          <Loaded query={{ data: details, error: review.error ?? context.error }}>
            {(loaded) => loaded}
          </Loaded>
        )}
      </div>
      {data && (
        // A call can pass out of the reviewer's reach while they type, and the bar holds their typing.
        <DecisionBar
          review={isGone ? { ...data.review, can_approve: false, can_deny: false } : data.review}
          unseen={unseen}
          cameByMove={cameByMove}
        />
      )}
    </>
  );
}
