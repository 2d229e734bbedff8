import { ArrowRight, Check, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { StatusBadge } from "@/components/calls/call-badges";
import { api } from "@/components/data/api";
import { usePendingCalls } from "@/components/data/queries";
import { useChange } from "@/components/data/use-change";
import { Button, ButtonLink } from "@/components/ui/button";
import { Textarea } from "@/components/ui/controls";
import { ErrorNotice } from "@/components/ui/notice";
import type { Call, Decide, Review } from "@/lib/schema/call";

/** The page never moves on by itself: a second click must not land on another call's Approve. */
function Settled({ call, barred }: Pick<Review, "call" | "barred">): ReactNode {
  const next = usePendingCalls().data?.find(({ id }) => id !== call.id);
  return (
    <div className="flex min-h-9 flex-wrap items-center gap-x-3">
      <StatusBadge call={call} />
      {call.status === "pending" && <p className="text-muted">{barred}</p>}
      <ButtonLink href={next ? `/approvals/${next.id}` : "/"} variant="ghost" size="small">
        {next ? "Next waiting call" : "Back to the inbox"}
        <ArrowRight />
      </ButtonLink>
    </div>
  );
}

export function DecisionBar({ call, barred }: Review): ReactNode {
  const [comment, setComment] = useState("");
  const decide = useChange("calls", (decision: Decide["decision"]) => {
    // The digest is that of the arguments on the screen: the server refuses it for any others.
    const body: Decide = { decision, args_digest: call.args_digest, comment: comment.trim() || undefined };
    return api<Call>(`/calls/${call.id}/decision`, { method: "POST", body });
  });
  return (
    <div className="sticky bottom-0 z-20 border-t bg-surface">
      <div className="mx-auto flex max-w-7xl flex-col gap-2 px-4 py-3 md:px-8">
        <ErrorNotice error={decide.error} />
        {call.status !== "pending" || barred ? (
          <Settled call={call} barred={barred} />
        ) : (
          <div className="grid grid-cols-2 items-end gap-2 sm:grid-cols-[1fr_7rem_7rem]">
            <Textarea
              aria-label="Comment"
              placeholder="Comment for the agent (optional)"
              rows={1}
              maxLength={4000}
              className="field-sizing-content max-h-32 max-sm:col-span-2"
              value={comment}
              onChange={(event) => setComment(event.target.value)}
            />
            <Button variant="caution" disabled={decide.isPending} onClick={() => decide.mutate("deny")}>
              <X />
              Deny
            </Button>
            <Button
              variant={call.risk === "high" ? "secondary" : "primary"}
              disabled={decide.isPending}
              onClick={() => decide.mutate("approve")}
            >
              <Check />
              Approve
            </Button>
          </div>
        )}
      </div>
    </div>
  );
}
