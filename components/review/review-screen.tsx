"use client";

import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { api, hasStatus } from "@/components/data/api";
import { useLiveQuery } from "@/components/data/queries";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import type { CallContext, Review } from "@/lib/core/schema/call";
import { CallDetails } from "./call-details";
import { DecisionBar } from "./decision-bar";

export function ReviewScreen({ callId }: { callId: string }): ReactNode {
  const path = `/calls/${encodeURIComponent(callId)}`;
  const review = useLiveQuery<Review>("calls", `${path}/review`);
  const context = useQuery({
    queryKey: ["context", callId],
    queryFn: () => api<CallContext>(`${path}/context`),
    staleTime: Number.POSITIVE_INFINITY,
  });

  if (hasStatus(review.error, 404)) {
    return (
      <EmptyState
        icon={SearchX}
        title="Call not found"
        action={<ButtonLink href="/">Go to the inbox</ButtonLink>}
      >
        There is no call at this address. The link may have been cut short.
      </EmptyState>
    );
  }
  // Nobody is offered a decision before the sources are on the screen too.
  const data = review.data && context.data && { review: review.data, context: context.data };
  return (
    <>
      <div className="mx-auto flex w-full max-w-7xl flex-1 flex-col gap-3 px-4 py-3 sm:gap-5 sm:py-6 md:px-8">
        <Loaded query={{ data, error: review.error ?? context.error }}>
          {(loaded) => <CallDetails key={loaded.review.call.args_digest} {...loaded} />}
        </Loaded>
      </div>
      {data && <DecisionBar review={data.review} />}
    </>
  );
}
