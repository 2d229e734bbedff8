"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Page } from "@/components/ui/page";
import { TabLinks } from "@/components/ui/tabs";
import { useDraftPolicy } from "./draft";
import { DraftBar } from "./save/draft-bar";

const EDITOR_TABS = {
  Tools: "/policy",
  Agents: "/policy/agents",
  Rules: "/policy/rules",
  Waivers: "/policy/waivers",
  Limits: "/policy/limits",
  YAML: "/policy/yaml",
};
const OTHER_TABS = {
  Suggestions: "/policy/suggestions",
  Playground: "/policy/playground",
  Versions: "/policy/versions",
};

function Tabs({ label, paths }: { label: string; paths: Record<string, string> }): ReactNode {
  const pathname = usePathname();
  const tabs = Object.entries(paths).map(([name, href]) => ({
    label: name,
    href,
    current: href === pathname,
  }));
  return <TabLinks label={label} tabs={tabs} />;
}

export function PolicyFrame({ children }: { children: ReactNode }): ReactNode {
  const { data: draft } = useDraftPolicy();
  const version = draft?.saved.version;
  return (
    <>
      <Page
        title="Policy"
        description={`What agents may do, and when a person is asked.${version ? ` Version ${version} is in force.` : ""}`}
      >
        <div className="flex flex-wrap justify-between gap-2">
          <Tabs label="Policy sections" paths={EDITOR_TABS} />
          <Tabs label="Policy testing and history" paths={OTHER_TABS} />
        </div>
        {children}
      </Page>
      {draft?.dirty && <DraftBar draft={draft} />}
    </>
  );
}
