import type { ReactNode } from "react";
import { describeStatus } from "@/components/calls/describe-status";
import { describeWould } from "@/components/calls/describe-would";
import { describeVoteProof } from "@/components/passkeys/review-passkey";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import { describeMissing } from "@/lib/core/gate/requirements";
import type { Review } from "@/lib/core/schema/call";

const MOST_REFUSALS = 3;

export function VotesAndOutcome({ call, votes }: Pick<Review, "call" | "votes">): ReactNode {
  return (
    <>
      {votes.map(({ person, decision, comment, passkey, created_at }) => (
        <p key={person.id} className="mt-1 whitespace-pre-wrap">
          <span className="font-medium">{person.name}</span> {decision === "approve" ? "approved" : "denied"}{" "}
          it{describeVoteProof({ passkey })} <RelativeTime at={created_at} />
          {comment ? <OutsideText>{`: “${comment}”`}</OutsideText> : "."}
        </p>
      ))}
      {call.outcome?.summary && (
        <p className="mt-1 whitespace-pre-wrap">
          The tool reported: <OutsideText>{call.outcome.summary}</OutsideText>
        </p>
      )}
    </>
  );
}

/** What has become of a call so far, who decided, and whether it could still run. */
export function CallState({ call, votes, refusals, still_needed }: Review): ReactNode {
  const isPending = call.status === "pending";
  if (refusals.length > 0) {
    return (
      <Notice
        tone="danger"
        title={isPending ? "It cannot be approved now" : "It cannot run now"}
        role="status"
      >
        {refusals.slice(0, MOST_REFUSALS).map(({ message }) => (
          <p key={message}>
            <OutsideText>{message}</OutsideText>
          </p>
        ))}
        <VotesAndOutcome call={call} votes={votes} />
      </Notice>
    );
  }
  if (isPending && votes.length === 0) return null;
  // The header has the count, and the arguments need the room.
  if (isPending) {
    return (
      <Notice tone="accent" role="status">
        <div className="flex flex-wrap gap-x-1 *:mt-0">
          <VotesAndOutcome call={call} votes={votes} />
          {still_needed.length > 0 && <p>{describeMissing(still_needed, true)}</p>}
        </div>
      </Notice>
    );
  }
  const { label, tone, sentence } = describeStatus(call);
  const would = call.would && describeWould(call.would);
  return (
    <Notice
      tone={would?.tone ?? tone}
      title={would ? `Not gated. The gate ${would.label.toLowerCase()}.` : label}
      role="status"
    >
      {would && <p>Its agent was only observed, so the call was allowed and nobody was asked.</p>}
      {call.waived_by && (
        <p>
          {would ? "It" : "Nobody was asked: it"} was within the bounds of the waiver{" "}
          <code className="font-medium">{call.waived_by}</code>.
        </p>
      )}
      <p>{sentence}</p>
      <VotesAndOutcome call={call} votes={votes} />
    </Notice>
  );
}
