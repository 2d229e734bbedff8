import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { api } from "@/components/data/api";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { counted } from "@/lib/core/schema/counted";
import type { KillReach, KillScope } from "@/lib/core/schema/kill-switch";

/** `by` is empty for everything. */
export interface ScopeChoice {
  by: Exclude<keyof KillScope, "email"> | "";
  value: string;
}

const LABELS = { agent: "Agent", tool: "Tool", effect: "Effect", tenant: "Tenant", principal: "Principal" };

function Reach({ reach, scoped }: { reach: KillReach; scoped: boolean }): ReactNode {
  const { live_sessions, open_calls, suggestions } = reach;
  if (scoped && live_sessions + open_calls === 0) {
    return (
      <Notice tone="warning">
        Matches no live session or open call.{" "}
        {suggestions[0] ? `Did you mean “${suggestions[0]}”?` : "Check the spelling."}
      </Notice>
    );
  }
  return (
    <Notice>
      Matches {counted(live_sessions, "live session")} and {counted(open_calls, "open call")}.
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
  const listId = useId();
  const path = `/kill-switch/reach?${new URLSearchParams({ ...(by && { by }), ...(value && { value }) })}`;
  const reach = useQuery({
    queryKey: ["calls", path],
    queryFn: () => api<KillReach>(path),
    placeholderData: keepPreviousData,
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
    return <Reach reach={reach.data} scoped={by !== ""} />;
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
          <Field label={LABELS[by]}>
            {by === "effect" ? (
              <Select {...control}>
                <option>send</option>
                <option>write</option>
                <option>read</option>
              </Select>
            ) : (
              <Input
                {...control}
                list={listId}
                required
                maxLength={256}
                autoComplete="off"
                autoCapitalize="none"
              />
            )}
          </Field>
        )}
      </div>
      <datalist id={listId}>
        {reach.data?.suggestions.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div aria-live="polite">{report()}</div>
    </>
  );
}
