import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { CheckDestination, DestinationCheck } from "@/lib/core/schema/egress";
import { KindField, ScopeFields, type Scopes } from "./entry-fields";
import { EntrySummary } from "./entry-summary";

function Answer({ result, entries, cause, unlisted }: DestinationCheck): ReactNode {
  if (result === "listed") {
    return (
      <Notice role="status" tone="success" title="Yes, it is listed by">
        {entries.map((entry) => (
          <EntrySummary key={JSON.stringify(entry)} entry={entry} />
        ))}
      </Notice>
    );
  }
  const asks = result === "unlisted" && unlisted === "ask";
  const title = asks ? "Only if a person approves, or the user named it" : "No, the call would be denied";
  return (
    <Notice role="status" tone={asks ? "warning" : "danger"} title={title}>
      <OutsideText>{cause ?? ""}</OutsideText>
    </Notice>
  );
}

function CheckForm(scopes: Scopes): ReactNode {
  const check = useMutation({
    mutationFn: ({ agent, tool, ...rest }: CheckDestination) =>
      api<DestinationCheck>("/policy/egress/check", {
        method: "POST",
        body: { ...rest, agent: agent || undefined, tool: tool || undefined },
      }),
  });
  return (
    <Form<CheckDestination> onSubmit={(values) => check.mutate(values)}>
      <div className="grid grid-cols-2 gap-3" onChange={check.reset}>
        <div className="col-span-2 grid grid-cols-[7rem_1fr] gap-3">
          <KindField />
          <Field label="Value">
            <Input name="value" required autoCapitalize="none" autoComplete="off" spellCheck={false} />
          </Field>
        </div>
        <ScopeFields {...scopes} />
      </div>
      {check.data && <Answer {...check.data} />}
      <ErrorNotice error={check.error} />
      <DialogActions dismiss="Done">
        <SubmitButton busy={check.isPending}>Check</SubmitButton>
      </DialogActions>
    </Form>
  );
}

export function CheckDialog(scopes: Scopes): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      trigger={<Button>Would this pass?</Button>}
      title="Would this pass?"
      description="Reads a destination as the gate does. Nothing is sent or stored."
      open={open}
      onOpenChange={setOpen}
    >
      <CheckForm {...scopes} />
    </Dialog>
  );
}
