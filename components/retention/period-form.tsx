import { type ReactNode, useState } from "react";
import { api, hasStatus } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Input, Select } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { counted } from "@/lib/core/schema/counted";
import type { Retention } from "@/lib/core/schema/retention";

function describeRetention({ days, erased_before }: Retention): string {
  if (days === null || erased_before === null) return "Everything is kept.";
  const time = new Date(erased_before).toLocaleString(undefined, { dateStyle: "long", timeStyle: "short" });
  return `Content is kept for ${counted(days, "day")}. Sessions that ended before ${time} are erased.`;
}

interface Draft {
  erases: boolean;
  typed: string;
  /** The period that was saved when the admin began, or when they were last refused. */
  was: number | null;
}

export function PeriodForm(saved: Retention): ReactNode {
  // Until something is typed, the form follows what is saved.
  const [draft, setDraft] = useState<Draft>();
  const shown = draft ?? { erases: saved.days !== null, typed: String(saved.days ?? 90), was: saved.days };
  const { erases, typed, was } = shown;
  const [asking, setAsking] = useState(false);
  const days = erases ? Number(typed) : null;
  const save = useChange("control", async () => {
    try {
      await api("/retention", { method: "PUT", body: { days, was: { days: was } } });
    } catch (error) {
      if (hasStatus(error, 412)) setDraft({ ...shown, was: (await api<Retention>("/retention")).days });
      throw error;
    }
  });
  const submit = (): void =>
    save.mutate(undefined, { onSuccess: () => setDraft(undefined), onSettled: () => setAsking(false) });
  const shortens = (days ?? Number.POSITIVE_INFINITY) < (was ?? Number.POSITIVE_INFINITY);
  return (
    <Card className="flex flex-col gap-4 p-4">
      <p role="status" className="font-medium">
        {describeRetention(saved)}
      </p>
      <Form
        className="flex flex-wrap items-end gap-3"
        onSubmit={() => (shortens ? setAsking(true) : submit())}
      >
        <Field label="Content">
          <Select
            value={erases ? "erase" : "keep"}
            onChange={(event) => setDraft({ ...shown, erases: event.target.value === "erase" })}
          >
            <option value="keep">Keep everything</option>
            <option value="erase">Erase after</option>
          </Select>
        </Field>
        {erases && (
          <div className="w-22">
            <Field label="Days">
              <Input
                type="number"
                required
                min={1}
                max={3650}
                value={typed}
                onChange={(event) => setDraft({ ...shown, typed: event.target.value })}
              />
            </Field>
          </div>
        )}
        <SubmitButton disabled={days === saved.days} busy={save.isPending}>
          Save
        </SubmitButton>
      </Form>
      <ErrorNotice error={save.error} />
      <Dialog
        trigger={null}
        title={`Erase content after ${counted(days ?? 0, "day")}?`}
        description="Erasing starts now, with every session that ended longer ago than that. This cannot be undone: a longer period brings nothing back."
        open={asking}
        onOpenChange={setAsking}
      >
        <DialogActions>
          <Button variant="danger" busy={save.isPending} onClick={submit}>
            Erase older content
          </Button>
        </DialogActions>
      </Dialog>
    </Card>
  );
}
