import type { ReactNode } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { EgressEntry } from "@/lib/core/schema/policy";
import { DESTINATION_KINDS } from "./destination-kinds";

export function Match({ children }: { children: string }): ReactNode {
  return (
    <code className="text-[0.8125rem] wrap-anywhere">
      <OutsideText>{children}</OutsideText>
    </code>
  );
}

export function EntrySummary({ entry, warning }: { entry: EgressEntry; warning?: string }): ReactNode {
  const { kind, match, agent, tool, expires_at, note } = entry;
  const until =
    expires_at && new Date(expires_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const facts = [
    DESTINATION_KINDS[kind].label,
    agent && `for ${agent}`,
    tool && `with ${tool}`,
    until && `until ${until}`,
    note,
  ];
  return (
    <div className="min-w-0">
      <Match>{match}</Match>
      <p className="text-xs text-muted wrap-anywhere">
        <OutsideText>{facts.filter(Boolean).join(" · ")}</OutsideText>
      </p>
      {warning && <p className="text-xs text-warning wrap-anywhere">{warning}.</p>}
    </div>
  );
}
