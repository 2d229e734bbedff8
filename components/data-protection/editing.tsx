import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { undone } from "@/components/policy/merge";
import { UndoNotice } from "@/components/policy/undo-notice";
import { Button } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import type { Policy, PolicyVersion } from "@/lib/core/schema/policy";

type Edit = (policy: Policy) => Policy;
type Saved = Record<"before" | "after", Policy>;

/** Edits the newest version, not the one on the screen, so that what another admin has just saved stays. */
export function useEditPolicy(): ReturnType<typeof useChange<Saved, Edit>> {
  return useChange("control", async (edit: Edit) => {
    const { policy, version } = await api<PolicyVersion>("/policy");
    return { before: policy, after: (await savePolicy(edit(policy), version)).policy };
  });
}

interface Removal {
  button: (name: string, edit: Edit) => ReactNode;
  /** The offer to undo the last removal, or why one failed. */
  outcome: ReactNode;
}

export function useRemoval(): Removal {
  const save = useEditPolicy();
  const [last, setLast] = useState<Saved & { name: string }>();
  return {
    button: (name, edit) => (
      <Button
        variant="ghost"
        size="small"
        className="-mr-2"
        aria-label={`Remove ${name}`}
        disabled={save.isPending}
        onClick={() => save.mutate(edit, { onSuccess: (saved) => setLast({ ...saved, name }) })}
      >
        <Trash2 />
        Remove
      </Button>
    ),
    outcome: (
      <>
        <ErrorNotice error={save.error} />
        {last && (
          <UndoNotice
            name={last.name}
            busy={save.isPending}
            onUndo={() => save.mutate((now) => undone(last, now), { onSuccess: () => setLast(undefined) })}
          />
        )}
      </>
    ),
  };
}
