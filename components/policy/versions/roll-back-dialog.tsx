import { type ReactNode, useState } from "react";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice } from "@/components/ui/notice";
import type { Policy } from "@/lib/core/schema/policy";
import { WhatWouldChange } from "../save/what-would-change";
import { useVersion, VersionDiff } from "./version-diff";

interface RollBackProps {
  version: number;
  inForce: number;
}

function RollBack({ version, inForce, onDone }: RollBackProps & { onDone: () => void }): ReactNode {
  // A save that arrives while the admin reads must get this one refused, not slip under it.
  const [replaces, setReplaces] = useState(inForce);
  const save = useChange("control", (policy: Policy) => savePolicy(policy, replaces));
  const isOutdated = save.isError && replaces !== inForce;
  return (
    <Loaded query={useVersion(version)}>
      {(policy) => (
        <>
          <Section title="What would change">
            <WhatWouldChange json={JSON.stringify(policy)} version={replaces} />
          </Section>
          <Section title={`From version ${replaces} to version ${version}`}>
            <VersionDiff from={replaces} to={version} />
          </Section>
          <ErrorNotice error={save.error} />
          <DialogActions>
            {isOutdated ? (
              <Button
                variant="primary"
                onClick={() => {
                  setReplaces(inForce);
                  save.reset();
                }}
              >
                Compare with version {inForce}
              </Button>
            ) : (
              <Button
                variant="primary"
                busy={save.isPending}
                onClick={() => save.mutate(policy, { onSuccess: onDone })}
              >
                Roll back
              </Button>
            )}
          </DialogActions>
        </>
      )}
    </Loaded>
  );
}

export function RollBackDialog(props: RollBackProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      wide
      trigger={<Button size="small">Roll back</Button>}
      title={`Roll back to version ${props.version}?`}
      description="It is saved again as a new version, allowlist included, and takes effect at once."
      open={open}
      onOpenChange={setOpen}
    >
      <RollBack {...props} onDone={() => setOpen(false)} />
    </Dialog>
  );
}
