import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { CallContext, Review } from "@/lib/core/schema/call";
import { Arguments } from "./arguments";
import { CallState } from "./call-state";
import { EvidenceExcerpt } from "./evidence-excerpt";
import { FlowGraph } from "./flow-graph";
import { GuideContext, useNewGuide } from "./guide";
import { Intent } from "./intent";
import { Reasons } from "./reasons";
import { ReviewHeader } from "./review-header";
import { TrustedContext, UntrustedSources } from "./sources";
import { useKeys } from "./use-keys";
import { Warnings } from "./warnings";

export function CallDetails({ review, context }: { review: Review; context: CallContext }): ReactNode {
  const { call } = review;
  const { evidence = [] } = call;
  const { parts, turn } = context;
  const guide = useNewGuide(call);
  const router = useRouter();
  useKeys({ s: () => guide.showPassages(evidence), i: () => router.push("/") });
  const intent = parts.find((part) => part.turn === turn);
  const others = parts.filter((part) => part !== intent);
  return (
    <GuideContext value={guide}>
      <ReviewHeader review={review} context={context} />
      <CallState {...review} />
      <Warnings {...call} />
      {(call.masked || context.masked) && (
        <Notice>
          {call.masked
            ? "Sensitive data in this call is masked with asterisks."
            : "Secrets in what the agent read are masked with asterisks, and the arguments are shown as sent."}
        </Notice>
      )}
      {call.erased ? (
        <Notice title="Content erased">
          The request, arguments and sources of this call were erased at the end of the retention period.
        </Notice>
      ) : (
        <div className="grid items-start gap-4 lg:grid-cols-2 lg:gap-6">
          <div className="flex min-w-0 flex-col gap-3 sm:gap-5">
            {intent && <Intent part={intent} trigger={context.trigger} />}
            {call.risk !== "low" && <EvidenceExcerpt evidence={evidence} parts={others} />}
            <Arguments review={review} />
            <Reasons {...review} />
          </div>
          <div className="flex min-w-0 flex-col gap-3 sm:gap-5">
            <UntrustedSources parts={others.filter((part) => !part.trusted)} turn={turn} />
            <FlowGraph call={call} context={context} />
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
            <TrustedContext parts={others.filter((part) => part.trusted)} turn={turn} />
          </div>
        </div>
      )}
    </GuideContext>
  );
}
