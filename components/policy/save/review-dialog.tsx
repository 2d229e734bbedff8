import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { ErrorNotice } from "@/components/ui/notice";
import { StickyFooter } from "@/components/ui/sticky-footer";
import { checkPolicy, NO_REMARKS } from "../check";
import type { Draft } from "../draft";
import { LeftBehind } from "../left-behind";
import { placeInWords } from "../place-words";
import { Remarks } from "../remarks";
import { PolicyDiff } from "../versions/policy-diff";
import { Conflicts } from "./conflicts";
import { WhatWouldChange } from "./what-would-change";

function Review({ draft }: { draft: Draft }): ReactNode {
  const { policy, saved } = draft;
  const json = JSON.stringify(policy);
  const checked = useQuery({ queryKey: ["policy-check", json], queryFn: () => checkPolicy(json) });
  const check = checked.data ?? NO_REMARKS;
  const sound = checked.isSuccess && check.problems.length === 0;
  const client = useQueryClient();
  const save = useChange("control", async () => {
    // An edit made before the reload would be based on the old version, and conflict with this very save.
    client.setQueryData(["control", "/policy"], await savePolicy(policy, saved.version));
    draft.discard();
  });

  return (
    <>
      {check.problems.length + check.warnings.length > 0 && (
        <Section title={sound ? "Warnings" : "Fix these first"}>
          <div className="-mt-1">
            <Remarks check={check} place={({ path }) => placeInWords(policy, path)} />
          </div>
        </Section>
      )}
      <LeftBehind before={saved.policy} after={policy} />
      {sound && (
        <Section title="What would change">
          <WhatWouldChange json={json} version={saved.version} />
        </Section>
      )}
      <Section title={saved.version > 0 ? `Changes since version ${saved.version}` : "Changes"}>
        <PolicyDiff inWords before={saved.policy} after={policy} />
      </Section>
      <StickyFooter>
        <ErrorNotice error={save.error ?? checked.error} />
        <DialogActions dismiss="Keep editing">
          <Button variant="primary" disabled={!sound} busy={save.isPending} onClick={() => save.mutate()}>
            Save as version {saved.version + 1}
          </Button>
        </DialogActions>
      </StickyFooter>
    </>
  );
}

export function ReviewDialog({ draft }: { draft: Draft }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      wide
      trigger={
        <Button variant="primary" disabled={draft.yaml?.unreadable}>
          Review and save
        </Button>
      }
      title="Review and save"
      description="A saved policy takes effect at once. You can roll it back under Versions."
      open={open}
      onOpenChange={setOpen}
    >
      {draft.conflicts.length > 0 ? <Conflicts draft={draft} /> : <Review draft={draft} />}
    </Dialog>
  );
}
