import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { usePolicy } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { CreateKey, Key } from "@/lib/core/schema/key";
import type { Policy } from "@/lib/core/schema/policy";
import { ExpiryField, expiryAfter } from "./expiry-field";
import { MintDialog } from "./mint-dialog";
import { chosenTools, ToolsField, type ToolsValues } from "./tools-field";

const KIND_HINTS: Record<Key["kind"], string> = {
  app: "For one agent's application: it opens sessions and submits calls.",
  executor: "For the service that owns a tool: it redeems confirmations.",
  admin: "For automation: policy, kill switch and audit.",
  monitor: "For Prometheus: it reads /metrics and nothing else.",
};

interface KeyValues extends ToolsValues {
  kind: Key["kind"];
  name: string;
  agent: string;
  principal: string;
  days: string;
}

const NO_POLICY: Policy = { tools: {}, agents: {} };

function toRequest(values: KeyValues, policy: Policy): CreateKey {
  const { kind, name, agent, principal, days } = values;
  const common = { name, expires_at: expiryAfter(days) };
  if (kind === "app") return { kind, ...common, agent, principal: principal.trim() || null };
  if (kind === "admin" || kind === "monitor") return { kind, ...common };
  return { kind, ...common, tools: chosenTools(values, policy) };
}

function KeyFields({ policy }: { policy: Policy }): ReactNode {
  const [kind, setKind] = useState<Key["kind"]>("app");
  const agents = Object.keys(policy.agents);
  return (
    <>
      <Field label="Name">
        <Input name="name" required autoComplete="off" placeholder="Help desk, production" />
      </Field>
      <Field label="Kind" hint={KIND_HINTS[kind]}>
        <Select name="kind" value={kind} onChange={(event) => setKind(event.target.value as Key["kind"])}>
          <option value="app">App</option>
          <option value="executor">Executor</option>
          <option value="admin">Admin</option>
          <option value="monitor">Monitor</option>
        </Select>
      </Field>
      {kind === "app" && (
        <Field label="Agent" hint={agents.length === 0 && "The policy names no agent yet."}>
          <Select name="agent" required>
            {agents.map((agent) => (
              <option key={agent} value={agent}>
                {agent}
              </option>
            ))}
          </Select>
        </Field>
      )}
      {kind === "app" && (
        <Field label="Principal" hint="Optional. With an id, the key acts for that principal alone.">
          <Input name="principal" autoComplete="off" autoCapitalize="none" placeholder="Any" />
        </Field>
      )}
      {kind === "executor" && <ToolsField policy={policy} />}
    </>
  );
}

export function CreateKeyDialog(): ReactNode {
  const policy = usePolicy().data?.policy ?? NO_POLICY;
  return (
    <MintDialog<KeyValues>
      trigger={
        <Button variant="primary" disabled={!useHydrated()}>
          <Plus />
          New key
        </Button>
      }
      title="New key"
      description="No key can approve a call; only people can."
      confirm="Create key"
      mint={(values) => api("/keys", { method: "POST", body: toRequest(values, policy) })}
    >
      <KeyFields policy={policy} />
      <ExpiryField />
    </MintDialog>
  );
}
