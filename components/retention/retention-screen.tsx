"use client";

import { Check, Eraser, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useLiveQuery } from "@/components/data/queries";
import { Card, Section } from "@/components/ui/card";
import { Loaded } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import type { Retention } from "@/lib/core/schema/retention";
import { PeriodForm } from "./period-form";

const ERASED = [
  "The content of sources, and intents",
  "Arguments and the agent's rationales",
  "Reviewers' comments and outcome summaries",
];
const KEPT = [
  "The audit chain, which still verifies",
  "The dashboard's figures",
  "Who decided what and when, and whether it ran",
];

function List({ title, icon: Icon, items }: { title: string; icon: LucideIcon; items: string[] }): ReactNode {
  return (
    <Section title={title}>
      <Card className="flex-1">
        <ul className="divide-y">
          {items.map((item) => (
            <li key={item} className="flex gap-2.5 px-4 py-2.5">
              <Icon className="mt-0.5 text-muted" />
              {item}
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}

export function RetentionScreen(): ReactNode {
  const query = useLiveQuery<Retention>("control", "/retention");
  return (
    <Page title="Retention" description="How long the content of a session is kept once it has ended.">
      <Loaded query={query}>{(retention) => <PeriodForm {...retention} />}</Loaded>
      <div className="grid gap-5 sm:grid-cols-2">
        <List title="What is erased" icon={Eraser} items={ERASED} />
        <List title="What stays" icon={Check} items={KEPT} />
      </div>
      <p className="text-muted">
        Nothing is erased while a call, or the window of a limit, still needs it. Backups that you have made
        keep what they hold.
      </p>
    </Page>
  );
}
