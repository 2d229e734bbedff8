import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { usePolicy } from "@/components/data/queries";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { CreatedKey, CreateKey, Key } from "@/lib/schema/key";
import { ShownOnce } from "./shown-once";

const KIND_HINTS: Record<Key["kind"], string> = {
  app: "For one agent's application: it opens sessions and submits calls.",
  executor: "For the service that owns a tool: it redeems confirmations.",
  admin: "For automation: policy, kill switch and audit.",
};

interface KeyValues {
  kind: Key["kind"];
  name: string;
  agent: string;
  tools: string;
}

function toRequest({ kind, name, agent, tools }: KeyValues): CreateKey {
  if (kind === "app") return { kind, name, agent };
  if (kind === "admin") return { kind, name };
  return { kind, name, tools: tools.split(/[\s,;]+/).filter(Boolean) };
}

function KeyFields(): ReactNode {
  const [kind, setKind] = useState<Key["kind"]>("app");
  const agents = Object.keys(usePolicy().data?.policy.agents ?? {});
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
      {kind === "executor" && (
        <Field label="Tools" hint="Their names in the policy, with commas between.">
          <Input name="tools" required autoComplete="off" autoCapitalize="none" placeholder="send_email" />
        </Field>
      )}
    </>
  );
}

export function CreateKeyDialog(): ReactNode {
  const [open, setOpen] = useState(false);
  const create = useChange("control", (body: CreateKey) =>
    api<CreatedKey>("/keys", { method: "POST", body }),
  );
  return (
    <Dialog
      trigger={
        <Button variant="primary" disabled={!useHydrated()}>
          <Plus />
          New key
        </Button>
      }
      title={create.data ? "Copy your key" : "New key"}
      description={create.data ? "Send it as a bearer token." : "No key can approve a call; only people can."}
      open={open}
      onOpenChange={(next) => {
        create.reset();
        setOpen(next);
      }}
    >
      {create.data ? (
        <>
          <ShownOnce label={create.data.name} text={create.data.key} />
          <DialogActions dismiss="Done" />
        </>
      ) : (
        <Form<KeyValues> onSubmit={(values) => create.mutate(toRequest(values))}>
          <KeyFields />
          <ErrorNotice error={create.error} />
          <DialogActions>
            <SubmitButton busy={create.isPending}>Create key</SubmitButton>
          </DialogActions>
        </Form>
      )}
    </Dialog>
  );
}
