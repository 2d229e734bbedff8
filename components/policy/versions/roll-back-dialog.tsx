import { type ReactNode, useState } from "react";
import { usePolicy } from "@/components/data/queries";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice } from "@/components/ui/notice";
import { StickyFooter } from "@/components/ui/sticky-footer";
import type { Policy } from "@/lib/core/schema/policy";
import { LeftBehind } from "../left-behind";
import { WhatWouldChange } from "../save/what-would-change";
import { useVersion, VersionDiff } from "./version-diff";

interface RollBackProps {
  version: number;
  inForce: number;
}

function RollBack({ version, inForce, onDone }: RollBackProps & { onDone: () => void }): ReactNode {
  // A save that arrives while the admin reads must get this one refused, not slip under it.
  const [replaces, setReplaces] = useState(inForce);
  // The list behind stands still while this is open, so the newest version is asked for here.
  const newest = usePolicy().data?.version ?? inForce;
  const save = useChange("control", (policy: Policy) => savePolicy(policy, replaces));
  const replaced = useVersion(replaces).data;
  const isOutdated = save.isError && replaces !== newest;
  return (
    <Loaded query={useVersion(version)}>
      {(policy) => (
        <>
          {replaced && <LeftBehind before={replaced} after={policy} />}
          <Section title="What would change">
            <WhatWouldChange json={JSON.stringify(policy)} version={replaces} />
          </Section>
          <Section title={`From version ${replaces} to version ${version}`}>
            <VersionDiff inWords from={replaces} to={version} />
          </Section>
          <StickyFooter>
            <ErrorNotice error={save.error} />
            <DialogActions>
              {isOutdated ? (
                <Button
                  variant="primary"
                  onClick={() => {
                    setReplaces(newest);
                    save.reset();
                  }}
                >
                  Compare with version {newest}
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
          </StickyFooter>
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
