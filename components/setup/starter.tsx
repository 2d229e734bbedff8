import type { UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { ShownOnce } from "@/components/keys/shown-once";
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

type StarterChange = UseMutationResult<CreatedKey, Error, Starter>;

/** Saves a starter as the first policy, and creates a key for its agent. */
export function useStarter(): StarterChange {
  return useChange("control", async ({ policy }: Starter) => {
    await savePolicy(policy, 0);
    const [agent = ""] = Object.keys(policy.agents);
    return api<CreatedKey>("/keys", {
      method: "POST",
      body: { kind: "app", name: "First key", agent } satisfies CreateKey,
    });
  });
}

export function StarterForm({ starter }: { starter: StarterChange }): ReactNode {
  return (
    <Loaded query={useLiveList<Starter>("control", "/policy/starters")}>
      {(starters) => (
        <Form<{ choice: string }>
          onSubmit={({ choice }) => {
            const chosen = starters.find(({ id }) => id === choice);
            if (chosen) starter.mutate(chosen);
          }}
        >
          <div role="radiogroup" aria-label="Starter policy" className="flex flex-col gap-2">
            {starters.map(({ id, title, description }, index) => (
              <label
                key={id}
                className="flex cursor-pointer gap-3 rounded-lg border p-3 has-checked:border-accent/60 has-checked:bg-accent-soft"
              >
                <input
                  type="radio"
                  name="choice"
                  value={id}
                  defaultChecked={index === 0}
                  className="mt-0.5 size-4 shrink-0 accent-accent-solid"
                />
                <span>
                  <span className="block font-medium">{title}</span>
                  <span className="text-muted">{description}</span>
                </span>
              </label>
            ))}
          </div>
          <ErrorNotice error={starter.error} />
          <SubmitButton busy={starter.isPending}>Use this policy and create a key</SubmitButton>
        </Form>
      )}
    </Loaded>
  );
}

export function StarterKey({ created }: { created: CreatedKey }): ReactNode {
  return <ShownOnce label="Paste into a terminal" text={`export COUNTERSIGN_KEY=${created.key}`} />;
}
