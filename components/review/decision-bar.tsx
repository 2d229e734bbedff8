import { ArrowRight, Ban, Check, X } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useRef, useState } from "react";
import { StatusBadge } from "@/components/calls/call-badges";
import { PasskeyNeeded } from "@/components/passkeys/review-passkey";
import { TakeBack } from "@/components/queue/take-back";
import { useNextCall } from "@/components/queue/use-next-call";
import { useViewer } from "@/components/shell/viewer";
import { Button, ButtonLink } from "@/components/ui/button";
import { Textarea } from "@/components/ui/controls";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { describeMissing } from "@/lib/core/gate/requirements";
import type { Call, Review } from "@/lib/core/schema/call";
import { ChoiceDialog, NOTE_LENGTH } from "./choice-dialog";
import { EditDialog } from "./edit-dialog";
import { Key } from "./key-help";
import { RememberDialog } from "./remember-dialog";
import { type Choice, type Deciding, useDecision } from "./use-decision";
import { CONFIRM, useKeys } from "./use-keys";

/** The page never moves on by itself: a second click or a held key must not land on another call. */
function NextCall({ call }: { call: Call }): ReactNode {
  const router = useRouter();
  const next = useNextCall(call.id);
  useKeys({ n: next && (() => router.push(next.href)) });
  if (!next) return null;
  return (
    <ButtonLink href={next.href} variant="ghost" size="small">
      {next.isCall ? "Next waiting call" : "Back to the inbox"}
      <ArrowRight />
    </ButtonLink>
  );
}

function Choices({ review, deciding }: { review: Review; deciding: Deciding }): ReactNode {
  const { call } = review;
  const note = useRef<HTMLTextAreaElement>(null);
  const [intended, setIntended] = useState<{ decision: Choice["decision"]; digest: string }>();
  // A key arms a decision for the arguments that are on the screen, and for no others.
  if (intended && intended.digest !== call.args_digest) setIntended(undefined);
  const canApprove = !deciding.changed && review.can_approve;
  const arm = (decision: Choice["decision"]): void => setIntended({ decision, digest: call.args_digest });
  function decide(decision: Choice["decision"]): void {
    setIntended(undefined);
    note.current?.blur();
    deciding.decide({ decision });
  }
  useKeys({
    a: canApprove && (() => arm("approve")),
    d() {
      arm("deny");
      note.current?.focus();
    },
    [CONFIRM]: intended && (() => decide(intended.decision)),
    Escape() {
      setIntended(undefined);
      note.current?.blur();
    },
  });
  return (
    <>
      {deciding.changed && (
        <Notice tone="warning" role="alert" title="The arguments have changed">
          Another reviewer edited them while you were reading.{" "}
          <button type="button" className="link" onClick={deciding.acknowledge}>
            I have read the new arguments
          </button>
        </Notice>
      )}
      {intended && (
        <Notice tone={intended.decision === "deny" ? "danger" : "accent"} role="alert">
          Press <Key>Ctrl+Enter</Key> to <strong>{intended.decision}</strong> this call, or <Key>Esc</Key> to
          cancel.
        </Notice>
      )}
      <div className="flex flex-wrap items-end gap-2">
        <div className="flex min-w-0 flex-1 basis-72 items-end gap-1">
          <Textarea
            ref={note}
            aria-label="Note for the agent"
            placeholder="Note for the agent"
            rows={1}
            maxLength={NOTE_LENGTH}
            className="field-sizing-content max-h-32"
            value={deciding.comment}
            onChange={(event) => deciding.setComment(event.target.value)}
          />
          <div key={deciding.digest} className="flex h-10 items-center sm:h-9">
            {!review.barred && <EditDialog args={call.args} deciding={deciding} />}
            {review.can_remember && review.can_approve && (
              <RememberDialog review={review} deciding={deciding} />
            )}
            <ChoiceDialog
              deciding={deciding}
              decision="deny"
              button={{ label: "End session", icon: Ban, key: "x" }}
              title="Deny and end the session"
              description="The agent can do nothing more in this session or its hand-offs, and their open calls are cancelled. This cannot be undone."
              choose={() => ({ end_session: true })}
            />
          </div>
        </div>
        <div className="grid grid-cols-2 gap-2 max-sm:w-full sm:w-58">
          <Button variant="caution" disabled={deciding.busy} onClick={() => decide("deny")}>
            <X />
            Deny
          </Button>
          <Button
            variant={call.risk === "high" ? "secondary" : "primary"}
            disabled={deciding.busy || !canApprove}
            onClick={() => decide("approve")}
          >
            <Check />
            Approve
          </Button>
        </div>
      </div>
    </>
  );
}

/** Why the viewer's approval is not asked for. */
function whyNoApproval({ barred, refusals, votes, still_needed }: Review, viewerId: string): string {
  if (refusals.length > 0) return "The gate refuses these arguments now.";
  const missing = still_needed.length > 0 ? describeMissing(still_needed, votes.length > 0) : "";
  if (barred) return barred;
  return votes.some(({ person }) => person.id === viewerId)
    ? `Your approval is counted. ${missing}`
    : missing;
}

export function DecisionBar({ review }: { review: Review }): ReactNode {
  const { call, can_approve, can_deny } = review;
  const deciding = useDecision(call);
  const viewer = useViewer().person;
  return (
    <div className="sticky bottom-0 z-20 border-t bg-surface">
      <div className="mx-auto flex max-w-7xl flex-col gap-2 px-4 py-2.5 md:px-8">
        <ErrorNotice error={deciding.error} />
        <PasskeyNeeded review={review} />
        {!can_approve && (
          <div className="flex min-h-9 flex-wrap items-center gap-x-3">
            <StatusBadge call={call} />
            {call.status === "pending" && <p className="text-muted">{whyNoApproval(review, viewer.id)}</p>}
            <NextCall call={call} />
            <TakeBack callId={call.id} />
          </div>
        )}
        {can_deny && <Choices review={review} deciding={deciding} />}
      </div>
    </div>
  );
}
