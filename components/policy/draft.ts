import { useEffect, useMemo } from "react";
import { usePolicy } from "@/components/data/queries";
import { useViewer } from "@/components/shell/viewer";
import { isSame } from "@/lib/core/json/is-same";
import type { Policy, PolicyVersion } from "@/lib/core/schema/policy";
import { type StoredDraft, useStoredDraft } from "./draft-store";
import { mergePolicies } from "./merge";
import type { Choose, Conflict } from "./merge-items";

export interface Draft {
  /** The policy in force with the unsaved edits on top. */
  policy: Policy;
  saved: PolicyVersion;
  dirty: boolean;
  /** While there are any, `policy` is still based on an older version and must not be saved. */
  conflicts: Conflict[];
  base: Policy;
  yaml: StoredDraft["yaml"];
  /** Takes an edit of this `policy`. If another admin has saved meanwhile, it is merged with their version. */
  set: (policy: Policy) => void;
  /** Without `policy`, the text could not be read as one. */
  setYaml: (text: string, policy?: Policy) => void;
  resolve: (choose: Choose) => void;
  discard: () => void;
}

type DraftState = Pick<Draft, "policy" | "saved" | "dirty" | "conflicts" | "base">;

function rebase(stored: StoredDraft | null, saved: PolicyVersion): DraftState {
  if (!stored) return { saved, base: saved.policy, policy: saved.policy, conflicts: [], dirty: false };
  const { policy, conflicts } = mergePolicies({
    base: stored.base,
    mine: stored.policy,
    theirs: saved.policy,
  });
  if (conflicts.length > 0)
    return { saved, base: stored.base, policy: stored.policy, conflicts, dirty: true };
  const dirty = Boolean(stored.yaml?.unreadable) || !isSame(policy, saved.policy);
  return { saved, base: saved.policy, policy, conflicts, dirty };
}

function askBeforeLeaving(event: BeforeUnloadEvent): void {
  event.preventDefault();
}

/** The admin's unsaved policy, shaped like a query so that `Loaded` takes it. */
export function useDraftPolicy(): { data: Draft | undefined; error: Error | null } {
  const { data: saved, error } = usePolicy();
  const [stored, store] = useStoredDraft(useViewer().person.id);
  const state = useMemo(() => saved && rebase(stored, saved), [stored, saved]);
  const dirty = state?.dirty;

  // No clean-up: the draft is still there while the admin is on another screen.
  useEffect(() => {
    if (dirty) addEventListener("beforeunload", askBeforeLeaving);
    else if (dirty === false) removeEventListener("beforeunload", askBeforeLeaving);
  }, [dirty]);

  // A draft that the saved policy has caught up with must not come back after a roll-back.
  useEffect(() => {
    if (stored && state && !state.dirty && !isSame(stored.base, state.base)) store(null);
  });

  if (!state) return { data: undefined, error };
  // Typed text does not take in later versions, so it stays based on the one that it started from.
  const typedOver = stored?.yaml ? stored : state;
  const data: Draft = {
    ...state,
    yaml: stored?.yaml,
    set: (policy) => store({ base: state.base, policy }),
    setYaml: (text, policy) =>
      store({
        base: typedOver.base,
        policy: policy ?? typedOver.policy,
        yaml: { text, unreadable: !policy },
      }),
    resolve(choose) {
      const theirs = state.saved.policy;
      const { policy } = mergePolicies({ base: state.base, mine: state.policy, theirs }, choose);
      store({ base: theirs, policy });
    },
    discard: () => store(null),
  };
  return { data, error };
}
