import { OctagonX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import { setKillSwitch } from "./kill-switches";
import { type ScopeChoice, ScopeFields } from "./scope-fields";

const EVERYTHING: ScopeChoice = { by: "", value: "" };

/** It stays usable while everything is stopped, so that a narrower switch can be engaged before that one is released. */
export function KillSwitchButton(): ReactNode {
  const { person } = useViewer();
  const hydrated = useHydrated();
  const [choice, setChoice] = useState(EVERYTHING);
  const { by, value } = choice;
  const action = by ? `Stop this ${by}` : "Stop all agents";
  return (
    <ConfirmDialog<{ reason: string }>
      trigger={
        <Button
          variant="caution"
          size="small"
          disabled={!hydrated || person.role === "auditor"}
          onClick={() => setChoice(EVERYTHING)}
        >
          <OctagonX />
          Kill switch
        </Button>
      }
      meaning="engage"
      title={`${action}?`}
      description="New calls in the scope are refused. Those that are waiting, or approved and not yet run, are cancelled for good. Only an admin can release the switch."
      confirm={action}
      topic="control"
      onConfirm={({ reason }) => setKillSwitch({ engaged: true, scope: by ? { [by]: value } : {}, reason })}
    >
      <Field label="Reason" hint="Optional. It is shown with the switch.">
        <Input name="reason" maxLength={500} autoComplete="off" />
      </Field>
      <ScopeFields choice={choice} onChange={setChoice} />
    </ConfirmDialog>
  );
}
