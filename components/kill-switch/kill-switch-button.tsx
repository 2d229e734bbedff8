import { OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import { coversEverything, setKillSwitch, useKillSwitches } from "./kill-switches";

export function KillSwitchButton(): ReactNode {
  const { person } = useViewer();
  const hydrated = useHydrated();
  const engaged = useKillSwitches().some(({ scope }) => coversEverything(scope));
  return (
    <ConfirmDialog<{ reason: string }>
      trigger={
        <Button variant="caution" size="small" disabled={!hydrated || engaged || person.role === "auditor"}>
          <OctagonX />
          Kill switch
        </Button>
      }
      title="Stop all agents?"
      description="Every new call is refused. Calls that are waiting, or approved and not yet run, are cancelled for good. Only an admin can release the switch."
      confirm="Stop all agents"
      topic="control"
      onConfirm={({ reason }) => setKillSwitch({ engaged: true, reason })}
    >
      <Field label="Reason" hint="Everyone who signs in sees this.">
        <Input name="reason" required maxLength={500} autoComplete="off" />
      </Field>
    </ConfirmDialog>
  );
}
