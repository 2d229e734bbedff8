import { Hand, Users } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { useCanDecide, useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { formatMoment } from "@/components/ui/format-time";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { Call } from "@/lib/core/schema/call";
import { describeQueue } from "./describe-queue";
import { PassDialog } from "./pass-dialog";
import { useQueueState, useViewing } from "./use-queue-state";

/** On the review page: who else is at the call, and the buttons that take it or pass it on. */
export function QueueStrip({ call }: { call: Pick<Call, "id" | "status"> }): ReactNode {
  const { id } = useViewer().person;
  const queue = useQueueState(call.id);
  const isWaiting = call.status === "pending";
  useViewing(call.id, useCanDecide() && isWaiting);
  const take = useChange("calls", (method: "POST" | "DELETE") => api(`/calls/${call.id}/take`, { method }));
  const isMine = queue?.takers.some(({ person }) => person.id === id);
  // The page shows the votes with their notes.
  const notes = queue && describeQueue({ ...queue, approved_by: [], denied_by: null }, id).join(" · ");
  return (
    <>
      <div className={isWaiting || notes ? "flex min-h-8 items-center gap-2" : "hidden"}>
        <Users className="text-muted" />
        <p className={`min-w-0 flex-1 wrap-anywhere ${notes ? "font-medium" : "text-muted"}`}>
          <OutsideText>{notes || (queue ? "Nobody has taken it" : "")}</OutsideText>
        </p>
        {isWaiting && queue?.needs_me && (
          <Button size="small" busy={take.isPending} onClick={() => take.mutate(isMine ? "DELETE" : "POST")}>
            <Hand />
            {isMine ? "Put back" : "Take"}
          </Button>
        )}
        <PassDialog callId={call.id} isOffered={isWaiting && queue?.can_pass === true} />
      </div>
      {isWaiting && <ErrorNotice error={take.error} />}
      {isWaiting && queue?.agent_left_at && (
        <Notice title="The agent has stopped waiting">
          It last asked for the decision on {formatMoment(queue.agent_left_at)}. Some agents come back later.
          If you approve, the call runs only if this one does so in time.
        </Notice>
      )}
    </>
  );
}
