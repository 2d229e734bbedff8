import type { ReactNode } from "react";
import { describeStatus } from "@/components/calls/describe-status";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import type { Review } from "@/lib/core/schema/call";

export function VotesAndOutcome({ call, votes }: Pick<Review, "call" | "votes">): ReactNode {
  return (
    <>
      {votes.map(({ person, decision, comment, created_at }) => (
        <p key={person.id} className="mt-1 whitespace-pre-wrap">
          <span className="font-medium">{person.name}</span> {decision === "approve" ? "approved" : "denied"}{" "}
          it <RelativeTime at={created_at} />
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

/** What has become of a call so far, and who decided. */
export function CallState({ call, votes }: Review): ReactNode {
  if (call.status === "pending" && votes.length === 0) return null;
  const { label, tone, sentence } = describeStatus(call);
  return (
    <Notice tone={tone} title={label} role="status">
      <p>{sentence}</p>
      <VotesAndOutcome call={call} votes={votes} />
    </Notice>
  );
}
