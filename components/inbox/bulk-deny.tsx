import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { DeniedCalls, ListedCall } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import { previewOf, titleTextOf } from "./row-text";
import { useShortcuts } from "./use-shortcuts";

const IDS_PER_REQUEST = 200;
const NAMED_CALLS = 5;

async function denyAll(calls: ListedCall[], comment: string): Promise<DeniedCalls> {
  const report: DeniedCalls = { denied: [], skipped: [] };
  for (let start = 0; start < calls.length; start += IDS_PER_REQUEST) {
    const ids = calls.slice(start, start + IDS_PER_REQUEST).map(({ id }) => id);
    const { denied, skipped } = await api<DeniedCalls>("/denials", {
      method: "POST",
      body: { ids, comment },
    });
    report.denied.push(...denied);
    report.skipped.push(...skipped);
  }
  return report;
}

function NamedCalls({ calls, report }: { calls: ListedCall[]; report?: DeniedCalls }): ReactNode {
  const reasons = new Map(report?.skipped.map(({ id, reason }) => [id, reason]));
  const named = report ? calls.filter(({ id }) => reasons.has(id)) : calls.slice(0, NAMED_CALLS);
  return (
    <ul className="divide-y rounded-lg border bg-canvas *:px-3 *:py-2">
      {named.map((call, at) => (
        <li key={call.id}>
          <p className="truncate">
            <OutsideText>{titleTextOf(call)}</OutsideText>
          </p>
          <p className="truncate font-mono text-xs text-muted">
            <OutsideText>{previewOf(call, named[at - 1] ?? named[at + 1])}</OutsideText>
          </p>
          {report && <p className="text-warning">{reasons.get(call.id)}</p>}
          {!report && call.status !== "pending" && (
            <p className="text-warning">It is {call.status} already.</p>
          )}
        </li>
      ))}
      {!report && calls.length > named.length && (
        <li className="text-muted">and {calls.length - named.length} more</li>
      )}
    </ul>
  );
}

interface BulkDenyProps {
  hasSelection: boolean;
  /** The selection, or else the call at the cursor. */
  meant: () => ListedCall[];
  onDone: () => void;
}

export function BulkDeny({ hasSelection, meant, onDone }: BulkDenyProps): ReactNode {
  // Fixed when the dialog opens: what it names is what is sent.
  const [calls, setCalls] = useState<ListedCall[]>([]);
  const denial = useChange("calls", (comment: string) => denyAll(calls, comment));
  const report = denial.data?.skipped.length ? denial.data : undefined;

  function toggle(open: boolean): void {
    if (denial.isPending) return;
    denial.reset();
    setCalls(open ? meant() : []);
  }

  function finish({ skipped }: DeniedCalls): void {
    onDone();
    if (skipped.length === 0) setCalls([]);
  }

  useShortcuts({ d: () => toggle(true) });
  return (
    <Dialog
      open={calls.length > 0}
      onOpenChange={toggle}
      title={
        report
          ? `${report.denied.length} denied, ${report.skipped.length} skipped`
          : `Deny ${counted(calls.length, "call")}?`
      }
      description={
        report ? "Your denial did not apply to these:" : "A denied call cannot run. This cannot be undone."
      }
      trigger={
        <Button variant="caution" size="small" aria-keyshortcuts="d" disabled={!hasSelection}>
          <X />
          Deny
        </Button>
      }
    >
      <NamedCalls calls={calls} report={report} />
      {report ? (
        <DialogActions dismiss="Done" />
      ) : (
        <Form<{ comment: string }> onSubmit={({ comment }) => denial.mutate(comment, { onSuccess: finish })}>
          <Field label="Comment for the agent (optional)">
            <Input name="comment" maxLength={4000} autoComplete="off" />
          </Field>
          <ErrorNotice error={denial.error} />
          <DialogActions>
            <SubmitButton variant="danger" busy={denial.isPending}>
              Deny {counted(calls.length, "call")}
            </SubmitButton>
          </DialogActions>
        </Form>
      )}
    </Dialog>
  );
}
