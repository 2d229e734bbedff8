import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { LoadMore } from "@/components/ui/loaded";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import type { SuggestedTool } from "@/lib/core/schema/simulation";
import type { Draft } from "../draft";
import { EntryDialog } from "../form/entry-dialog";
import { ToolForm } from "./tool-form";

export function Suggestions({ draft }: { draft: Draft }): ReactNode {
  const query = useLiveList<SuggestedTool>("calls", "/policy/suggestions");
  const missing = query.data?.filter(({ name }) => !Object.hasOwn(draft.policy.tools, name)) ?? [];
  if (missing.length === 0) return null;

  return (
    <Section title="Tried, but not in the policy">
      <Card>
        <ul className="divide-y">
          {missing.map((suggestion) => (
            <li key={suggestion.name} className="flex items-center gap-3 px-4 py-3">
              <div className="min-w-0 flex-1 wrap-anywhere">
                <p className="font-semibold">
                  <OutsideText>{suggestion.name}</OutsideText>
                </p>
                <p className="text-muted">
                  Refused {suggestion.attempts === 1 ? "once" : `${suggestion.attempts} times`} for{" "}
                  <OutsideText>{suggestion.agents.join(", ")}</OutsideText> ·{" "}
                  <RelativeTime at={suggestion.last_attempt_at} />
                </p>
              </div>
              <EntryDialog
                draft={draft}
                noun="tool"
                trigger={
                  <Button size="small" aria-label={`Add ${suggestion.name}`}>
                    Add
                  </Button>
                }
              >
                {(editing) => <ToolForm editing={editing} suggestion={suggestion} />}
              </EntryDialog>
            </li>
          ))}
        </ul>
      </Card>
      <LoadMore query={query} />
    </Section>
  );
}
