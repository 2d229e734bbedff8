import { OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import { setKillSwitch } from "./kill-switches";

/** A requester's kill switch, which has one scope. */
export function StopOwnAgents(): ReactNode {
  const { email } = useViewer().person;
  const hydrated = useHydrated();
  return (
    <ConfirmDialog<{ reason: string }>
      trigger={
        <Button variant="caution" size="small" disabled={!hydrated}>
          <OctagonX />
          {/* On a phone, the banner of an engaged switch needs the room. */}
          <span>
            Stop <span className="max-sm:group-has-[[role=alert]]:sr-only">my agents</span>
          </span>
        </Button>
      }
      title="Stop your agents?"
      description={`Every agent that acts for ${email} is refused from now on, and its calls that have not run are cancelled for good. Other people's agents go on. Only an admin can let yours run again.`}
      confirm="Stop my agents"
      topic="control"
      onConfirm={({ reason }) => setKillSwitch({ engaged: true, scope: { email }, reason })}
    >
      <Field label="Reason" hint="Optional. Admins and auditors see this.">
        <Input name="reason" maxLength={500} autoComplete="off" />
      </Field>
    </ConfirmDialog>
  );
}
