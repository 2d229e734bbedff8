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
import { ChoiceDialog, type ChoiceProps, NOTE_LENGTH } from "./choice-dialog";
import { EditDialog } from "./edit-dialog";
import { Key } from "./key-help";
import { RememberDialog } from "./remember-dialog";
import type { Unseen } from "./unseen";
import { UnseenNotice } from "./unseen-notice";
import { type Choice, useDecision } from "./use-decision";
import { CONFIRM, isCharacter, useKeys, useWindowEvent } from "./use-keys";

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

/** A key arms a decision for the arguments that are on the screen, and for no others. */
interface Intent {
  decision: Choice["decision"];
  digest: string;
}

function Choices(props: ChoiceProps): ReactNode {
  const { review, deciding, unseen } = props;
  const { call, can_deny } = review;
  const note = useRef<HTMLTextAreaElement>(null);
  const isReady = deciding.isSettled && !deciding.busy;
  const may = { deny: can_deny, approve: review.can_approve && !deciding.whyNot("approve") };
  const [intended, setIntended] = useState<Intent>();
  if (intended && (intended.digest !== call.args_digest || !may[intended.decision])) setIntended(undefined);
  const arm = (decision: Choice["decision"]): void => setIntended({ decision, digest: call.args_digest });
  function decide(decision: Choice["decision"]): void {
    if (!isReady) return;
    setIntended(undefined);
    note.current?.blur();
    deciding.decide({ decision });
  }
  // An approval is two keys with no other letter or click between them.
  const disarm = (): void => setIntended((last) => (last?.decision === "approve" ? undefined : last));
  useWindowEvent("keydown", (event) => isCharacter(event) && !event.repeat && disarm(), true);
  useWindowEvent("pointerdown", disarm, true);
  useKeys({
    a: may.approve && isReady && (() => arm("approve")),
    d() {
      arm("deny");
      note.current?.focus();
    },
    u: unseen[0]?.show,
    [CONFIRM]: () => intended && decide(intended.decision),
    Escape() {
      setIntended(undefined);
      note.current?.blur();
    },
  });
  const whyClosed = deciding.whyNot("deny");
  return (
    <>
      {whyClosed && (
        <Notice tone="warning" role="alert">
          {whyClosed} {deciding.comment.trim() && "Your note has not been sent."}
        </Notice>
      )}
      {deciding.changed && can_deny && (
        <Notice tone="warning" role="alert" title="The arguments have changed">
          {review.edits.at(-1)?.person.name ?? "Another reviewer"} edited them while you were reading.{" "}
          <button
            type="button"
            className="link"
            disabled={!deciding.isSettled}
            onClick={deciding.acknowledge}
          >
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
      {review.can_approve && <UnseenNotice unseen={unseen} />}
      <PasskeyNeeded review={review} />
      <div className="flex flex-wrap items-end gap-2">
        <div className="flex min-w-0 flex-1 basis-72 items-end gap-1">
          <Textarea
            ref={note}
            aria-label="Note for the agent"
            placeholder={can_deny ? "Note for the agent" : "A note can no longer be sent"}
            rows={1}
            maxLength={NOTE_LENGTH}
            className="field-sizing-content max-h-32 placeholder:truncate max-sm:placeholder:text-sm"
            value={deciding.comment}
            onChange={(event) => deciding.setComment(event.target.value)}
          />
          <div className="flex h-10 items-center empty:hidden sm:h-9">
            <EditDialog {...props} />
            <RememberDialog {...props} />
            <ChoiceDialog
              {...props}
              decision="deny"
              button={{ label: "End session", icon: Ban, key: "x" }}
              title="Deny and end the session"
              description="The agent can do nothing more in this session or its hand-offs, and their open calls are cancelled. This cannot be undone."
              choose={() => ({ end_session: true })}
            />
          </div>
        </div>
        {can_deny && (
          // New buttons for new arguments, so that neither keeps the focus and takes an Enter for them.
          <div
            key={`${call.args_digest} ${may.approve}`}
            className="grid grid-cols-2 gap-2 max-sm:w-full sm:w-58"
          >
            <Button variant="caution" disabled={!isReady} onClick={() => decide("deny")}>
              <X />
              Deny
            </Button>
            <Button
              variant={call.risk === "high" || !may.approve ? "secondary" : "primary"}
              disabled={!isReady || !may.approve}
              onClick={() => decide("approve")}
            >
              <Check />
              Approve
            </Button>
          </div>
        )}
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

export function DecisionBar(props: { review: Review; unseen: Unseen[]; cameByMove: boolean }): ReactNode {
  const { review, unseen, cameByMove } = props;
  const { call, can_approve } = review;
  const deciding = useDecision(review, cameByMove);
  const viewer = useViewer().person;
  return (
    <div data-decision-bar className="sticky bottom-0 z-20 border-t bg-surface">
      <div className="mx-auto flex max-w-7xl flex-col gap-2 px-4 py-2.5 md:px-8">
        <ErrorNotice error={deciding.error} />
        {!can_approve && (
          <div className="flex min-h-9 flex-wrap items-center gap-x-3">
            <StatusBadge call={call} />
            {call.status === "pending" && <p className="text-muted">{whyNoApproval(review, viewer.id)}</p>}
            <NextCall call={call} />
            <TakeBack callId={call.id} />
          </div>
        )}
        {deciding.isOffered && <Choices review={review} deciding={deciding} unseen={unseen} />}
      </div>
    </div>
  );
}
