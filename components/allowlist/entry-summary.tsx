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

function until(time: string): string {
  return `until ${new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}`;
}

/** Says also what an entry leaves open. */
export function describeReach({ agent, tool, expires_at }: EgressEntry): string {
  return `for ${agent ?? "any agent"}, with ${tool ?? "any tool"}, ${expires_at ? until(expires_at) : "with no expiry"}`;
}

export function EntrySummary({ entry, warning }: { entry: EgressEntry; warning?: string }): ReactNode {
  const { kind, match, agent, tool, expires_at, note } = entry;
  const facts = [
    DESTINATION_KINDS[kind].label,
    agent && `for ${agent}`,
    tool && `with ${tool}`,
    expires_at && until(expires_at),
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
