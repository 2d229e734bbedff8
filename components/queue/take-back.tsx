import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { useQueueState } from "./use-queue-state";

/** It asks nothing first: the agent may be about to redeem, and a slip only makes the call wait again. */
export function TakeBack({ callId }: { callId: string }): ReactNode {
  const queue = useQueueState(callId);
  const takeBack = useChange("calls", () => api(`/calls/${callId}/approval`, { method: "DELETE" }));
  return (
    <>
      {queue?.can_take_back && (
        <Button size="small" className="ml-auto" busy={takeBack.isPending} onClick={() => takeBack.mutate()}>
          <Undo2 />
          Take back
        </Button>
      )}
      {takeBack.error && (
        <p role="alert" className="text-danger">
          {takeBack.error.message}
        </p>
      )}
    </>
  );
}
