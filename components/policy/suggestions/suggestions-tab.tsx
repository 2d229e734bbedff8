"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Lightbulb, LoaderCircle } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, hasStatus } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { counted } from "@/lib/core/schema/counted";
import type { Suggestion, Suggestions, Withheld } from "@/lib/core/schema/suggestion";
import { accept } from "@/lib/core/suggestions/accept";
import type { Draft } from "../draft";
import { FormTab } from "../form-tab";
import { SuggestionRow } from "./suggestion-row";

const TITLES: Record<Suggestion["kind"], string> = {
  tool: "Tools to add",
  entry: "Allowlist entries",
  waiver: "Waivers",
};
/** A call that someone denies meanwhile takes its suggestion off the page within this time. */
const REFRESH_MS = 20_000;
const GO_ON_MS = 500;

function NotSuggested({ withheld }: { withheld: Withheld[] }): ReactNode {
  return (
    <Section title="Not suggested">
      <Card>
        <dl className="divide-y">
          {[...Map.groupBy(withheld, ({ tool }) => tool)].map(([tool, reasons]) => (
            <div
              key={tool}
              className="grid gap-x-4 gap-y-0.5 px-4 py-2.5 wrap-anywhere sm:grid-cols-[15rem_1fr]"
            >
              <dt className="font-medium">
                <OutsideText>{tool}</OutsideText>
              </dt>
              {[...new Set(reasons.map(({ reason }) => reason))].map((reason) => (
                <dd key={reason} className="text-muted sm:col-start-2">
                  <OutsideText>{reason}</OutsideText>
                </dd>
              ))}
            </div>
          ))}
        </dl>
      </Card>
    </Section>
  );
}

function Lists({ data, onAdd }: { data: Suggestion[]; onAdd: (chosen: Suggestion[]) => void }): ReactNode {
  return [...Map.groupBy(data, ({ kind }) => kind)].map(([kind, same]) => (
    <Section
      key={kind}
      title={TITLES[kind]}
      aside={
        kind === "tool" &&
        same.length > 1 && (
          <Button size="small" onClick={() => onAdd(same)}>
            Add all {same.length} tools
          </Button>
        )
      }
    >
      <Card>
        <ul className="divide-y">
          {same.map((suggestion) => (
            <SuggestionRow key={suggestion.id} suggestion={suggestion} onAdd={() => onAdd([suggestion])} />
          ))}
        </ul>
      </Card>
    </Section>
  ));
}

function ForDraft({ draft }: { draft: Draft }): ReactNode {
  const json = JSON.stringify(draft.policy);
  // Any of one answer's suggestions may be accepted together, so the rest stay while the next answer is worked out.
  const [added, setAdded] = useState<{ into: string; ids: string[] }>();
  const query = useQuery({
    queryKey: ["policy-suggestions", json],
    queryFn: () => api<Suggestions>("/policy/suggestions", { method: "POST", json }),
    placeholderData: added?.into === json ? keepPreviousData : undefined,
    refetchInterval: ({ state }) => (state.data?.unfinished ? GO_ON_MS : REFRESH_MS),
    gcTime: 0,
  });
  const gone = (query.isPlaceholderData && added?.ids) || [];

  function add(chosen: Suggestion[]): void {
    const policy = chosen.reduce(accept, draft.policy);
    setAdded({ into: JSON.stringify(policy), ids: [...gone, ...chosen.map(({ id }) => id)] });
    draft.set(policy);
  }

  if (hasStatus(query.error, 422)) {
    return (
      <Notice tone="warning" title="Suggestions need a draft without errors">
        {query.error?.message}
      </Notice>
    );
  }
  return (
    <Loaded query={query}>
      {({ data, withheld, replayed, unfinished }) => {
        const offered = data.filter(({ id }) => !gone.includes(id));
        const isWorking = query.isPlaceholderData || unfinished > 0;
        return (
          <>
            <div className="flex flex-wrap items-center gap-x-4 gap-y-1 text-muted">
              <p className="w-full sm:w-auto sm:flex-1">
                What past calls speak for adding to your draft. None of it would have let a denied call
                through.
              </p>
              <p role="status" className="flex items-center gap-1.5 text-xs">
                {isWorking && <LoaderCircle className="size-3.5 animate-spin" />}
                {isWorking ? "Replaying calls" : `${counted(replayed, "call")} replayed`}
              </p>
            </div>
            <Lists data={offered} onAdd={add} />
            {offered.length === 0 && !isWorking && (
              <Card>
                <EmptyState icon={Lightbulb} title="Nothing to suggest">
                  Suggestions come from calls that were approved or observed in several sessions.
                </EmptyState>
              </Card>
            )}
            {withheld.length > 0 && <NotSuggested withheld={withheld} />}
          </>
        );
      }}
    </Loaded>
  );
}

export function SuggestionsTab(): ReactNode {
  return <FormTab>{(draft) => <ForDraft draft={draft} />}</FormTab>;
}
