import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { fieldWords } from "@/components/data/field-words";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { StickyFooter } from "@/components/ui/sticky-footer";
import { checkPolicy, NO_REMARKS } from "../check";
import type { Draft } from "../draft";
import { mergePolicies } from "../merge";
import { Remarks } from "../remarks";
import { PolicyDiff } from "../versions/policy-diff";
import { WhatWouldChange } from "./what-would-change";

function Conflict({ draft }: { draft: Draft }): ReactNode {
  const { saved, conflicts } = draft;
  const sides = { base: draft.base, mine: draft.policy, theirs: saved.policy };
  return (
    <>
      <Notice tone="warning" role="alert" title={`Version ${saved.version} changed what you changed`}>
        You both edited {conflicts.map((path) => path.join(" › ")).join(", ")}. Choose whose edit stays. Every
        other edit, yours and theirs, is kept.
      </Notice>
      <Section title="From theirs to yours">
        <PolicyDiff
          before={mergePolicies(sides, "theirs").policy}
          after={mergePolicies(sides, "mine").policy}
        />
      </Section>
      <StickyFooter>
        <DialogActions>
          <Button onClick={() => draft.resolve("theirs")}>Keep theirs</Button>
          <Button onClick={() => draft.resolve("mine")}>Keep mine</Button>
        </DialogActions>
      </StickyFooter>
    </>
  );
}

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
            <Remarks check={check} place={({ path }) => fieldWords(path)} />
          </div>
        </Section>
      )}
      {sound && (
        <Section title="What would change">
          <WhatWouldChange json={json} version={saved.version} />
        </Section>
      )}
      <Section title={saved.version > 0 ? `Changes since version ${saved.version}` : "Changes"}>
        <PolicyDiff before={saved.policy} after={policy} />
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
      {draft.conflicts.length > 0 ? <Conflict draft={draft} /> : <Review draft={draft} />}
    </Dialog>
  );
}
