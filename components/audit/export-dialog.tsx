import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, ButtonLink } from "@/components/ui/button";
import { CopyBlock } from "@/components/ui/copy-block";
import { Dialog } from "@/components/ui/dialog";
import type { Checkpoint } from "@/lib/core/schema/audit";
import type { Filters } from "./filter-form";
import { useAuditStatus } from "./seal-status";

const FORMATS = { csv: "CSV", jsonl: "JSON Lines" };

function SealedLog({ checkpoint: newest }: { checkpoint: Checkpoint }): ReactNode {
  // The log must reach at least as far as the checkpoint, in whichever order the two are downloaded.
  const [checkpoint] = useState(newest);
  const log = `audit-sealed-${new Date().toISOString().slice(0, 10)}.jsonl`;
  const kept = `audit-checkpoint-${checkpoint.number}.json`;
  const checkpointUrl = `data:application/json,${encodeURIComponent(JSON.stringify(checkpoint))}`;
  return (
    <section className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <ButtonLink variant="primary" href="/api/v1/audit/chain?names=true" prefetch={false} download={log}>
          <Download />
          Sealed log
        </ButtonLink>
        <a href="/api/v1/audit/keys" download="audit-keys.json" className="link">
          Public key
        </a>
        <a href={checkpointUrl} download={kept} className="link">
          Checkpoint
        </a>
      </div>
      <CopyBlock
        label="Verify it, without a server"
        text={`countersign audit verify ${log} \\\n  --keys audit-keys.json \\\n  --checkpoint ${kept}`}
      />
    </section>
  );
}

export function ExportDialog({ filters }: { filters: Filters }): ReactNode {
  const [open, setOpen] = useState(false);
  const checkpoint = useAuditStatus().data?.checkpoint;
  return (
    <Dialog
      wide
      open={open}
      onOpenChange={setOpen}
      title="Export the audit log"
      description="The sealed log has every event, and the names of the people and keys in it. Download all three files, and this command proves that nothing was changed."
      trigger={
        <Button disabled={!checkpoint}>
          <Download />
          Export
        </Button>
      }
    >
      {checkpoint && <SealedLog checkpoint={checkpoint} />}
      <section className="flex flex-col gap-1 border-t pt-4">
        <h3 className="font-medium">For a spreadsheet or a script</h3>
        <p className="text-muted">
          The events that match your filters, with names. These files have no seals, so they cannot be
          verified.
        </p>
        <p className="flex gap-4">
          {Object.entries(FORMATS).map(([format, label]) => (
            <a
              key={format}
              href={`/api/v1/audit/export?${new URLSearchParams({ ...filters, format })}`}
              download
              className="link"
            >
              {label}
            </a>
          ))}
        </p>
      </section>
    </Dialog>
  );
}
