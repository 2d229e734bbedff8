"use client";

import { clsx } from "clsx";
import { ChevronRight, History } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLiveList } from "@/components/data/queries";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import type { VersionSummary } from "@/lib/core/schema/policy";
import { CompareDialog } from "./compare-dialog";
import { RollBackDialog } from "./roll-back-dialog";
import { VersionDiff } from "./version-diff";

function VersionRow({
  version,
  author,
  created_at,
  summary,
  inForce,
}: VersionSummary & { inForce: number }): ReactNode {
  const [toggled, setOpen] = useState<boolean>();
  const open = toggled ?? version === inForce;
  return (
    <li aria-label={`Version ${version}`}>
      <div className="flex flex-wrap items-center justify-end gap-x-3 pr-4 max-sm:pb-2">
        <button
          type="button"
          aria-expanded={open}
          className="flex min-h-12 min-w-0 flex-1 basis-72 items-center gap-2 py-2 pl-4 text-left -outline-offset-2"
          onClick={() => setOpen(!open)}
        >
          <ChevronRight className={clsx("text-muted transition-transform", open && "rotate-90")} />
          <span className="flex min-w-0 flex-wrap gap-x-3">
            <span className="font-medium whitespace-nowrap">Version {version}</span>
            <span className="text-muted wrap-anywhere">
              <OutsideText>{author ?? ""}</OutsideText> · {created_at && <RelativeTime at={created_at} />}
            </span>
            <span className={clsx("w-full wrap-anywhere", !open && "line-clamp-2")}>
              <OutsideText>{summary.join(" ") || "No entry was added, removed or changed."}</OutsideText>
            </span>
          </span>
        </button>
        {version === inForce ? (
          <Badge tone="success">In force</Badge>
        ) : (
          <RollBackDialog version={version} inForce={inForce} />
        )}
      </div>
      {open && (
        <div className="px-4 pb-4">
          <VersionDiff from={version - 1} to={version} />
        </div>
      )}
    </li>
  );
}

export function VersionsTab(): ReactNode {
  const query = useLiveList<VersionSummary>("control", "/policy/versions");
  return (
    <Loaded query={query}>
      {(versions) => (
        <>
          {versions[0] && versions[0].version > 1 && (
            <div className="flex flex-wrap items-center justify-between gap-2">
              <p className="text-muted">Each save is a version, shown with what it changed.</p>
              <CompareDialog inForce={versions[0].version} />
            </div>
          )}
          <Card>
            {versions.length === 0 ? (
              <EmptyState icon={History} title="No versions yet">
                Each save of the policy appears here, with its author and what it changed.
              </EmptyState>
            ) : (
              <ul aria-label="Versions" className="divide-y">
                {versions.map((summary) => (
                  <VersionRow key={summary.version} {...summary} inForce={versions[0]?.version ?? 0} />
                ))}
              </ul>
            )}
          </Card>
          <LoadMore query={query} />
        </>
      )}
    </Loaded>
  );
}
