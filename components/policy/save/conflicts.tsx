import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { DialogActions } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { toYaml } from "@/lib/core/json/to-yaml";
import type { Draft } from "../draft";
import { mergePolicies } from "../merge";
import type { Choose, Conflict, Side } from "../merge-items";
import { pathInWords } from "../place-words";

/** With both values, so that a choice does not carry over to a version saved since. */
function keyOf(conflict: Conflict): string {
  return JSON.stringify(conflict);
}

function ConflictCard({ conflict, onKeep }: { conflict: Conflict; onKeep: (side: Side) => void }): ReactNode {
  const place = pathInWords(conflict.path);
  return (
    <Card role="group" aria-label={place} className="flex flex-col gap-3 p-4">
      <h3 className="font-semibold wrap-anywhere">
        <OutsideText>{place}</OutsideText>
      </h3>
      <div className="grid gap-3 sm:grid-cols-2">
        {(["theirs", "mine"] as const).map((side) => (
          <div key={side} className="flex min-w-0 flex-col gap-2">
            <div className="flex-1 rounded-md bg-sunken px-3 py-2">
              {conflict[side] === undefined ? (
                <p className="text-muted">{side === "mine" ? "You" : "They"} removed it.</p>
              ) : (
                <pre className="text-xs/5 whitespace-pre-wrap wrap-anywhere">
                  <OutsideText>{toYaml(conflict[side]).trimEnd()}</OutsideText>
                </pre>
              )}
            </div>
            <Button onClick={() => onKeep(side)}>Keep {side}</Button>
          </div>
        ))}
      </div>
    </Card>
  );
}

/** Asks about each conflict by itself, and merges once all are settled. */
export function Conflicts({ draft }: { draft: Draft }): ReactNode {
  const [choices, setChoices] = useState(new Map<string, Side>());
  const { saved } = draft;
  const by =
    (made: typeof choices): Choose =>
    (conflict) =>
      made.get(keyOf(conflict)) ?? "mine";
  const unsettled = (made: typeof choices): Conflict[] =>
    mergePolicies({ base: draft.base, mine: draft.policy, theirs: saved.policy }, by(made)).conflicts.filter(
      (conflict) => !made.has(keyOf(conflict)),
    );
  const open = unsettled(choices);

  function keep(conflict: Conflict, side: Side): void {
    const made = new Map(choices).set(keyOf(conflict), side);
    if (unsettled(made).length === 0) draft.resolve(by(made));
    else setChoices(made);
  }

  return (
    <>
      <Notice tone="warning" role="alert" title={`Version ${saved.version} changed what you changed`}>
        Choose whose edit stays{open.length > 1 && ` in each of these ${open.length} places`}. Every other
        edit, yours and that of <OutsideText>{saved.author ?? ""}</OutsideText>, is kept.
      </Notice>
      {open.map((conflict) => (
        <ConflictCard key={keyOf(conflict)} conflict={conflict} onKeep={(side) => keep(conflict, side)} />
      ))}
      <DialogActions dismiss="Keep editing">
        {open.length === 0 && <Button onClick={() => draft.resolve(by(choices))}>Continue</Button>}
      </DialogActions>
    </>
  );
}
