"use client";

import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { api, hasStatus } from "@/components/data/api";
import { useLiveQuery } from "@/components/data/queries";
import { ButtonLink } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { Call, CallContext, Review } from "@/lib/schema/call";
import { Arguments } from "./arguments";
import { CallState } from "./call-state";
import { DecisionBar } from "./decision-bar";
import { Intent } from "./intent";
import { Reasons } from "./reasons";
import { ReviewHeader } from "./review-header";
import { SourceCard } from "./source-card";
import { UntrustedSources } from "./untrusted-sources";

function Warnings({ warnings = [], risk }: Call): ReactNode {
  if (warnings.length === 0) return null;
  return (
    <Notice tone={risk === "high" ? "danger" : "warning"}>
      {[...new Set(warnings.map(({ message }) => message))].map((message) => (
        <p key={message}>
          <OutsideText>{message}</OutsideText>
        </p>
      ))}
    </Notice>
  );
}

function CallDetails({ review, context }: { review: Review; context: CallContext }): ReactNode {
  const { call } = review;
  const intent = context.parts.find((part) => part.turn === context.turn);
  const others = context.parts.filter((part) => part !== intent);
  const trusted = others.filter((part) => part.trusted);
  return (
    <>
      <ReviewHeader call={call} context={context} />
      <CallState {...review} />
      <Warnings {...call} />
      <div className="grid items-start gap-5 lg:grid-cols-2 lg:gap-6">
        <div className="flex min-w-0 flex-col gap-5">
          {intent && <Intent part={intent} trigger={context.trigger} call={call} />}
          <Arguments review={review} />
          <Reasons {...review} />
        </div>
        <div className="flex min-w-0 flex-col gap-5">
          <UntrustedSources parts={others.filter((part) => !part.trusted)} call={call} />
          {call.rationale && (
            <Section
              title="The agent's explanation"
              aside={<p className="text-xs text-muted">Its own words, unchecked</p>}
            >
              <Card className="px-4 py-3 whitespace-pre-wrap text-muted wrap-anywhere">
                <OutsideText>{call.rationale}</OutsideText>
              </Card>
            </Section>
          )}
          {trusted.length > 0 && (
            <Section title="Trusted context">
              {trusted.map((part) => (
                <SourceCard key={part.ref} part={part} call={call} />
              ))}
            </Section>
          )}
        </div>
      </div>
    </>
  );
}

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
      <div className="mx-auto flex w-full max-w-7xl flex-1 flex-col gap-5 px-4 py-6 md:px-8">
        <Loaded query={{ data, error: review.error ?? context.error }}>
          {(loaded) => <CallDetails {...loaded} />}
        </Loaded>
      </div>
      {data && <DecisionBar {...data.review} />}
    </>
  );
}
