import type { UseMutationResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { ShownOnce } from "@/components/keys/shown-once";
import { aWeekFromNow } from "@/components/policy/agents/observing";
import { Input } from "@/components/ui/controls";
import { CopyBlock } from "@/components/ui/copy-block";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice } from "@/components/ui/notice";
import type { CreatedKey, CreateKey } from "@/lib/core/schema/key";
import type { Policy } from "@/lib/core/schema/policy";

interface Starter {
  id: string;
  title: string;
  description: string;
  policy: Policy;
}

type StarterChange = UseMutationResult<CreatedKey, Error, Policy>;

const OBSERVE = {
  id: "observe",
  title: "Observe an agent for a week",
  description:
    "Nothing that it does is blocked. You see what the gate would have done, and build the policy from that.",
};

/** Saves the first policy, and creates a key for its agent. */
export function useStarter(): StarterChange {
  return useChange("control", async (policy: Policy) => {
    await savePolicy(policy, 0);
    const [agent = ""] = Object.keys(policy.agents);
    return api<CreatedKey>("/keys", {
      method: "POST",
      body: { kind: "app", name: "First key", agent } satisfies CreateKey,
    });
  });
}

export function StarterForm({ starter }: { starter: StarterChange }): ReactNode {
  const [observes, setObserves] = useState(false);
  return (
    <Loaded query={useLiveList<Starter>("control", "/policy/starters")}>
      {(starters) => (
        <Form<{ choice: string; agent: string }>
          onSubmit={({ choice, agent }) => {
            starter.mutate(
              starters.find(({ id }) => id === choice)?.policy ?? {
                tools: {},
                agents: { [agent.trim()]: { tools: [], observe_until: aWeekFromNow() } },
              },
            );
          }}
        >
          <div
            data-wide
            role="radiogroup"
            aria-label="Starter policy"
            className="grid gap-2 sm:grid-cols-2 lg:grid-cols-3"
          >
            {[...starters, OBSERVE].map(({ id, title, description }, index) => (
              <label
                key={id}
                className="flex cursor-pointer gap-3 rounded-lg border p-3 has-checked:border-accent/60 has-checked:bg-accent-soft"
              >
                <input
                  type="radio"
                  name="choice"
                  value={id}
                  defaultChecked={index === 0}
                  onChange={() => setObserves(id === OBSERVE.id)}
                  className="mt-0.5 size-4 shrink-0 accent-accent-solid"
                />
                <span>
                  <span className="block font-medium">{title}</span>
                  <span className="text-muted">{description}</span>
                </span>
              </label>
            ))}
          </div>
          {observes && (
            <Field label="Agent name" hint="The key that you get next is for this agent.">
              <Input
                name="agent"
                required
                pattern=".*\S.*"
                maxLength={256}
                autoFocus
                autoComplete="off"
                autoCapitalize="none"
                placeholder="support-bot"
              />
            </Field>
          )}
          <ErrorNotice error={starter.error} />
          {/* Not sticky, since it would cover choices and make the list look complete. */}
          <SubmitButton busy={starter.isPending}>
            {observes ? "Start observing" : "Use this policy"} and create a key
          </SubmitButton>
        </Form>
      )}
    </Loaded>
  );
}

export function StarterKey({ created }: { created: CreatedKey }): ReactNode {
  if (created.agent === "claude-code") {
    return (
      <div className="flex flex-col gap-3">
        <CopyBlock
          label="Run in a project's folder"
          text={`countersign setup --url ${location.origin} &&\ncountersign run -- claude`}
        />
        <ShownOnce label="Paste this key when it asks" text={created.key} />
      </div>
    );
  }
  return <ShownOnce label="Paste into a terminal" text={`export COUNTERSIGN_KEY=${created.key}`} />;
}
