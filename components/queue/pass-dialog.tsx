import { useQuery } from "@tanstack/react-query";
import { Forward } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { Colleague, PassCall } from "@/lib/core/schema/queue";

function PassForm({ callId, onDone }: { callId: string; onDone: () => void }): ReactNode {
  const path = `/calls/${callId}/pass`;
  // Not live, so that the choices stay as they are while someone picks one.
  const { data, error } = useQuery({
    queryKey: ["recipients", callId],
    queryFn: () => api<{ data: Colleague[] }>(path),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const pass = useChange("calls", (body: PassCall) => api(path, { method: "POST", body }));
  return (
    <Form<PassCall> onSubmit={(body) => pass.mutate(body, { onSuccess: onDone })}>
      <Loaded query={{ data: data?.data, error }}>
        {(people) =>
          people.length === 0 ? (
            <Notice>Nobody else can give an approval that this call still needs.</Notice>
          ) : (
            <Field label="Reviewer">
              <Select name="to" required defaultValue="">
                <option value="" disabled>
                  Choose a person
                </option>
                {people.map(({ id, name, email }) => (
                  <option key={id} value={id}>
                    {name} ({email})
                  </option>
                ))}
              </Select>
            </Field>
          )
        }
      </Loaded>
      <ErrorNotice error={pass.error} />
      <DialogActions>
        <SubmitButton busy={pass.isPending} disabled={!data?.data.length}>
          Pass on
        </SubmitButton>
      </DialogActions>
    </Form>
  );
}

/** Once open it stays open, whatever becomes of the call. */
export function PassDialog({ callId, isOffered }: { callId: string; isOffered: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      open={open}
      onOpenChange={setOpen}
      title="Pass this call on"
      description="It goes to their inbox, and comes back to everyone's if they leave it for ten minutes or half its time."
      trigger={
        isOffered && (
          <Button size="small">
            <Forward />
            Pass on
          </Button>
        )
      }
    >
      <PassForm callId={callId} onDone={() => setOpen(false)} />
    </Dialog>
  );
}
