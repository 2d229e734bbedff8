"use client";

import { History, Inbox } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { usePastCalls, usePendingCalls } from "@/components/data/queries";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { TabLinks } from "@/components/ui/tabs";
import { CallList } from "./call-list";
import { FirstCall } from "./first-call";

const VIEWS = {
  waiting: {
    label: "Waiting calls",
    useCalls: usePendingCalls,
    empty: (
      <>
        <EmptyState icon={Inbox} title="Nothing is waiting">
          A call that needs a person appears here the moment an agent submits it.
        </EmptyState>
        <FirstCall />
      </>
    ),
  },
  history: {
    label: "Past calls",
    useCalls: usePastCalls,
    empty: (
      <EmptyState icon={History} title="No history yet">
        Calls are listed here once a person or the policy has decided them.
      </EmptyState>
    ),
  },
};

function Calls({ label, useCalls, empty }: (typeof VIEWS)[keyof typeof VIEWS]): ReactNode {
  const query = useCalls();
  return (
    <>
      <Loaded query={query}>
        {(calls) => (calls.length > 0 ? <CallList label={label} calls={calls} /> : <Card>{empty}</Card>)}
      </Loaded>
      <LoadMore query={query} />
    </>
  );
}

export function InboxScreen(): ReactNode {
  const view = useSearchParams().get("view") === "history" ? "history" : "waiting";
  const tabs = [
    { label: "Waiting", href: "/", current: view === "waiting" },
    { label: "History", href: "/?view=history", current: view === "history" },
  ];
  return (
    <Page
      title="Inbox"
      description="A held call runs only after a person approves it."
      actions={<TabLinks label="Calls" tabs={tabs} />}
    >
      <Calls key={view} {...VIEWS[view]} />
    </Page>
  );
}
