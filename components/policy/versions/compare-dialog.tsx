import { GitCompareArrows } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { VersionDiff } from "./version-diff";

function Compare({ inForce }: { inForce: number }): ReactNode {
  const [chosen, choose] = useState({ From: inForce - 1, To: inForce });
  const versions = Array.from({ length: inForce }, (_, index) => inForce - index);
  return (
    <>
      <div className="grid grid-cols-2 gap-3">
        {(["From", "To"] as const).map((end) => (
          <Field key={end} label={end}>
            <Select
              value={chosen[end]}
              onChange={({ target }) => choose({ ...chosen, [end]: Number(target.value) })}
            >
              {versions.map((version) => (
                <option key={version} value={version}>
                  Version {version}
                </option>
              ))}
            </Select>
          </Field>
        ))}
      </div>
      <VersionDiff inWords from={chosen.From} to={chosen.To} />
      <DialogActions dismiss="Done" />
    </>
  );
}

export function CompareDialog({ inForce }: { inForce: number }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      wide
      trigger={
        <Button>
          <GitCompareArrows />
          Compare versions
        </Button>
      }
      title="Compare versions"
      description="What differs between any two versions."
      open={open}
      onOpenChange={setOpen}
    >
      <Compare inForce={inForce} />
    </Dialog>
  );
}
