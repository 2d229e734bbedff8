import { type ReactNode, useState } from "react";
import { useLiveList } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Loaded } from "@/components/ui/loaded";
import { isSame } from "@/lib/core/json/is-same";
import type { Starter } from "@/lib/core/schema/policy";
import type { Draft } from "../draft";
import { withStarter } from "../edits";

export function StartersDialog({ draft }: { draft: Draft }): ReactNode {
  const [open, setOpen] = useState(false);
  const query = useLiveList<Starter>("control", "/policy/starters");

  function row({ id, title, description, policy }: Starter): ReactNode {
    const merged = withStarter(draft.policy, policy);
    const added = isSame(merged, draft.policy);
    return (
      <li key={id} className="flex items-center gap-4 p-3">
        <div className="min-w-0 flex-1">
          <p className="font-medium">{title}</p>
          <p className="text-muted">{description}</p>
          <p className="mt-1 font-mono text-xs text-muted">{Object.keys(policy.tools).join(", ")}</p>
        </div>
        <Button
          size="small"
          disabled={added}
          aria-label={`${added ? "Added" : "Add"} ${title}`}
          onClick={() => {
            draft.set(merged);
            setOpen(false);
          }}
        >
          {added ? "Added" : "Add"}
        </Button>
      </li>
    );
  }

  return (
    <Dialog
      wide
      trigger={<Button>Starters</Button>}
      title="Add a starter"
      description="Its tools, agent, rules, waivers and limits join your draft. What you already have stays as it is."
      open={open}
      onOpenChange={setOpen}
    >
      <Loaded query={query}>
        {(starters) => <ul className="divide-y rounded-lg border">{starters.map(row)}</ul>}
      </Loaded>
    </Dialog>
  );
}
