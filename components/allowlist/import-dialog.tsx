import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, hasStatus } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Textarea } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { StickyFooter } from "@/components/ui/sticky-footer";
import {
  type ImportColumn,
  type ImportList,
  type ImportReport,
  ImportStatus,
} from "@/lib/core/schema/egress";
import { ColumnChoice } from "./column-choice";
import { KindField } from "./entry-fields";
import { describeReach, EntrySummary, Match } from "./entry-summary";

const TONES = { refused: "danger", tightened: "accent", new: "success", duplicate: "neutral" } as const;

function send(body: ImportList): Promise<ImportReport> {
  return api("/policy/egress/import", { method: "POST", body });
}

function scrollTo(preview: HTMLElement | null): void {
  preview?.scrollIntoView({ block: "nearest" });
}

function Preview({ counts, warned, rows, ignored }: ImportReport): ReactNode {
  const unshown = Object.values(counts).reduce((sum, count) => sum + count) - rows.length;
  return (
    <div ref={scrollTo} className="flex scroll-mb-20 flex-col gap-2">
      <div role="status" className="flex flex-wrap gap-2">
        {ImportStatus.options.map((status) => (
          <Badge key={status} tone={counts[status] > 0 ? TONES[status] : "neutral"}>
            {counts[status].toLocaleString()} {status}
          </Badge>
        ))}
        {warned > 0 && <Badge tone="warning">{warned.toLocaleString()} with a warning</Badge>}
      </div>
      {ignored.length > 0 && (
        <p className="text-xs text-warning wrap-anywhere">
          Left out: <OutsideText>{ignored.join("; and ")}</OutsideText>.
        </p>
      )}
      <ul
        aria-label="Rows"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className="max-h-72 divide-y overflow-y-auto rounded-lg border empty:hidden"
      >
        {rows.map(({ line, status, text, entry, replaces, warning, cause = "" }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line can hold several rows, and the list never reorders
          <li key={index} className="grid grid-cols-[auto_1fr_auto] items-baseline gap-3 px-3 py-2">
            <span className="text-xs text-muted tabular-nums">Line {line}</span>
            {entry ? (
              <div className="min-w-0">
                <EntrySummary entry={entry} warning={warning} />
                {replaces && (
                  <p className="text-xs text-muted wrap-anywhere">
                    Was <OutsideText>{replaces.map(describeReach).join("; and ")}</OutsideText>.
                  </p>
                )}
              </div>
            ) : (
              <div className="min-w-0">
                <Match>{text}</Match>
                <p className="text-xs text-muted wrap-anywhere">
                  <OutsideText>{cause}</OutsideText>
                </p>
              </div>
            )}
            <Badge tone={warning ? "warning" : TONES[status]}>{status}</Badge>
          </li>
        ))}
        {unshown > 0 && <li className="px-3 py-2 text-muted">And {unshown.toLocaleString()} more.</li>}
      </ul>
    </div>
  );
}

function ImportForm({ onDone }: { onDone: () => void }): ReactNode {
  const [list, setList] = useState<ImportList>({ text: "" });
  const preview = useMutation({ mutationFn: send });
  const save = useChange("control", send);
  // Kept from one preview to the next, so that the choices stay in place while it loads.
  const [columns, setColumns] = useState<ImportColumn[]>([]);
  const report = preview.data;
  const changes = (["new", "tightened"] as const).flatMap((status) =>
    report?.counts[status] ? `${report.counts[status].toLocaleString()} ${status}` : [],
  );

  function show(next: ImportList): void {
    preview.mutate(next, { onSuccess: (answer) => setColumns(answer.columns) });
  }

  function submit(): void {
    if (changes.length === 0) show(list);
    else
      save.mutate(
        { ...list, based_on: report?.based_on, save: true },
        { onSuccess: onDone, onError: (error) => hasStatus(error, 412) && show(list) },
      );
  }

  function change(edit: Partial<ImportList>, previewNow: boolean): void {
    const next = { ...list, ...edit };
    if ("text" in edit) {
      next.columns = undefined;
      setColumns([]);
    }
    setList(next);
    save.reset();
    if (previewNow) show(next);
    else preview.reset();
  }

  function load(file: File | undefined): void {
    // Unlike `file.text()`, this reads the UTF-16 that Excel saves as "Unicode text".
    const reader = new FileReader();
    reader.onload = () => change({ text: String(reader.result) }, true);
    if (file) reader.readAsText(file);
  }

  return (
    <Form onSubmit={submit}>
      <Field label="List">
        <Textarea
          required
          rows={4}
          wrap="off"
          spellCheck={false}
          className="font-mono"
          placeholder={"*@example.com\nhttps://api.example.com/v1/\n10.20.0.0/16"}
          value={list.text}
          onChange={(event) => change({ text: event.target.value }, false)}
        />
      </Field>
      <input
        type="file"
        aria-label="File"
        accept=".csv,.tsv,.txt,.conf,.acl,text/*"
        className="min-w-0 text-muted file:mr-3 file:h-8 file:rounded-md file:border file:border-line-strong file:px-2.5 file:font-medium file:text-ink"
        onChange={(event) => load(event.target.files?.[0])}
      />
      <KindField
        label="Kind, where a row leaves it open"
        onChange={(event) =>
          change({ kind: (event.target.value || undefined) as ImportList["kind"] }, list.text !== "")
        }
      >
        <option value="">Refuse such rows</option>
      </KindField>
      {columns.length > 1 && (
        <ColumnChoice
          columns={columns}
          chosen={list.columns}
          onChange={(reading) => change({ columns: reading }, true)}
        />
      )}
      {report && !report.question && <Preview {...report} />}
      <StickyFooter>
        {report?.question && (
          <Notice tone="warning" role="status">
            <OutsideText>{report.question}</OutsideText>
          </Notice>
        )}
        <ErrorNotice error={save.error ?? preview.error} />
        <DialogActions>
          <SubmitButton busy={preview.isPending || save.isPending}>
            {changes.length > 0 ? `Import ${changes.join(", ")}` : "Preview"}
          </SubmitButton>
        </DialogActions>
      </StickyFooter>
    </Form>
  );
}

export function ImportDialog(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      wide
      trigger={<Button>Import</Button>}
      title="Import entries"
      description="Paste a list or choose a CSV file. You see what would change before anything is saved."
      open={open}
      onOpenChange={setOpen}
    >
      <ImportForm onDone={() => setOpen(false)} />
    </Dialog>
  );
}
