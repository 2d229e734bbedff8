import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useViewer } from "@/components/shell/viewer";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { NameChoices } from "@/components/ui/name-choices";
import { Notice } from "@/components/ui/notice";
import { counted } from "@/lib/core/schema/counted";
import { describeMiss, type KillReach, type KillScope } from "@/lib/core/schema/kill-switch";
import { readsEverything } from "@/lib/core/schema/person";

/** `by` is empty for everything. */
export interface ScopeChoice {
  by: Exclude<keyof KillScope, "email"> | "";
  value: string;
}

const LABELS = { agent: "Agent", tool: "Tool", effect: "Effect", tenant: "Tenant", principal: "Principal" };

function Reach({ reach, by, value }: ScopeChoice & { reach: KillReach }): ReactNode {
  const { live_sessions, open_calls, name } = reach;
  const seesAll = readsEverything(useViewer().person.role);
  if (by && by !== "effect" && !name) {
    return <Notice tone="warning">{describeMiss({ by, value }, reach, seesAll)}</Notice>;
  }
  return (
    <Notice>
      {name && name !== value && <span className="font-medium">Read as “{name}”. </span>}
      Matches {counted(live_sessions, "live session")} and {counted(open_calls, "open call")}
      {!seesAll && " that you can see"}.
    </Notice>
  );
}

export function ScopeFields({
  choice,
  onChange,
}: {
  choice: ScopeChoice;
  onChange: (choice: ScopeChoice) => void;
}): ReactNode {
  const { by } = choice;
  const value = choice.value.trim();
  const path = `/kill-switch/reach?${new URLSearchParams({ ...(by && { by }), ...(value && { value }) })}`;
  const reach = useQuery({
    queryKey: ["calls", path, by],
    queryFn: () => api<KillReach>(path),
    // The names on offer stay while someone types, but not from one sort of scope to another.
    placeholderData: (data, query) => (query?.queryKey[2] === by ? data : undefined),
    gcTime: 0,
  });
  const control = {
    value: choice.value,
    onChange: (event: { target: { value: string } }): void => onChange({ by, value: event.target.value }),
  };

  function report(): ReactNode {
    if (by && !value) return <Notice>Name the {by} to see what it matches.</Notice>;
    if (reach.error)
      return <Notice tone="warning">Could not count what this matches. {reach.error.message}</Notice>;
    if (!reach.data || reach.isPlaceholderData) return <Notice>Counting…</Notice>;
    return <Reach reach={reach.data} by={by} value={value} />;
  }

  return (
    <>
      <div className="grid auto-cols-fr grid-flow-col gap-3">
        <Field label="Scope">
          <Select
            value={by}
            onChange={({ target }) =>
              onChange({
                by: target.value as ScopeChoice["by"],
                value: target.value === "effect" ? "send" : "",
              })
            }
          >
            <option value="">Everything</option>
            {Object.keys(LABELS).map((name) => (
              <option key={name} value={name}>
                One {name}
              </option>
            ))}
          </Select>
        </Field>
        {by && (
          <Field label={LABELS[by]} name={by}>
            {by === "effect" ? (
              <Select {...control}>
                <option>send</option>
                <option>write</option>
                <option>read</option>
              </Select>
            ) : (
              <Input {...control} required maxLength={256} autoComplete="off" autoCapitalize="none" />
            )}
          </Field>
        )}
      </div>
      {by && (
        <NameChoices
          names={reach.data?.suggestions.filter((name) => name !== value) ?? []}
          onChoose={(name) => onChange({ by, value: name })}
        />
      )}
      <div aria-live="polite">{report()}</div>
    </>
  );
}
