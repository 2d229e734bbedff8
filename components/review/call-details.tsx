import { clsx } from "clsx";
import { useRouter } from "next/navigation";
import { type ReactNode, useMemo } from "react";
import { inboxHref } from "@/components/queue/use-next-call";
import { Card, Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { isEarlierSessionNotice } from "@/lib/core/provenance/part-type";
import type { CallContext, Review } from "@/lib/core/schema/call";
import { Arguments } from "./arguments";
import { CallState } from "./call-state";
import { ChangedDefinition } from "./changed-definition";
import { Conversation, isConversation } from "./conversation";
import { sourcesOf } from "./describe-part";
import { EvidenceExcerpt } from "./evidence-excerpt";
import { Facts, PathWarning } from "./facts";
import { FlowGraph } from "./flow-graph";
import { GuideContext, useNewGuide } from "./guide";
import { Reasons } from "./reasons";
import { RunNotice } from "./run-notice";
import { TrustedContext, UntrustedSources } from "./sources";
import { useKeys } from "./use-keys";
import { Warnings } from "./warnings";

const STACK = "flex min-w-0 flex-col gap-3 sm:gap-5";
const SECOND_COLUMN = "lg:col-start-2 lg:row-span-2 lg:row-start-1";

export function CallDetails({ review, context }: { review: Review; context: CallContext }): ReactNode {
  const { call } = review;
  const { evidence = [] } = call;
  const { turn } = context;
  const parts = useMemo(() => sourcesOf(context), [context]);
  const guide = useNewGuide(call);
  const router = useRouter();
  useKeys({ s: () => guide.showPassages(evidence), i: () => router.push(inboxHref()) });
  const turns = parts.filter((part) => part.turn !== undefined && part.turn <= turn);
  // An earlier request from outside is a source too.
  const sources = parts.filter((part) =>
    part.turn === undefined ? !isEarlierSessionNotice(part) : !part.trusted && part.turn !== turn,
  );
  const rollOver = parts.find(isEarlierSessionNotice);
  const untrusted = sources.filter((part) => !part.trusted);
  const trusted = <TrustedContext parts={sources.filter((part) => part.trusted)} turn={turn} />;
  // Beside the request stands what it must be compared with: a proposal with the arguments, unless a source is alarming.
  const isSideBySide = isConversation(turns) && call.risk !== "high";
  return (
    <GuideContext value={guide}>
      <CallState {...review} />
      <RunNotice {...call} />
      <PathWarning {...call} />
      <Warnings {...call} />
      {context.definition_change && !call.erased && (
        <ChangedDefinition change={context.definition_change} parts={parts} />
      )}
      {rollOver && !call.erased && (
        <Notice>
          <OutsideText>{rollOver.content}</OutsideText>
        </Notice>
      )}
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
        <div className="grid items-start gap-3 sm:gap-5 lg:grid-cols-2 lg:grid-rows-[auto_1fr] lg:gap-x-6">
          <div className={STACK}>
            <Conversation turns={turns} />
            {call.risk !== "low" && <EvidenceExcerpt evidence={evidence} parts={sources} />}
          </div>
          <div className={clsx(STACK, isSideBySide && SECOND_COLUMN)}>
            <Arguments review={review} />
            <Facts {...call} />
            <Reasons {...review} />
          </div>
          <div className={clsx(STACK, !isSideBySide && SECOND_COLUMN)}>
            {untrusted.length === 0 && trusted}
            <UntrustedSources parts={untrusted} turn={turn} />
            <FlowGraph call={call} sources={sources} />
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
            {untrusted.length > 0 && trusted}
          </div>
        </div>
      )}
    </GuideContext>
  );
}
