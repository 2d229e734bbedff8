import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { MintDialog } from "@/components/keys/mint-dialog";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { type CreatedWebhook, WebhookEvent } from "@/lib/core/schema/notify";

const SHOWN = {
  title: "Copy the signing secret",
  description: "Verify each delivery with it, using any Standard Webhooks library.",
  warning: "This secret is shown only once. If you lose it, add the webhook again.",
};

async function addWebhook(values: Record<string, string>): Promise<{ name: string; key: string }> {
  const body = { url: values.url?.trim(), events: WebhookEvent.options.filter((event) => event in values) };
  const { secret } = await api<CreatedWebhook>("/notifications/webhooks", { method: "POST", body });
  return { name: "Signing secret", key: secret };
}

export function AddWebhookDialog(): ReactNode {
  return (
    <MintDialog
      trigger={
        <Button size="small">
          <Plus />
          Add webhook
        </Button>
      }
      title="Add a webhook"
      description="Each event is a signed POST, sent again if it fails."
      confirm="Add"
      mint={addWebhook}
      shown={SHOWN}
    >
      <Field label="URL">
        <Input
          name="url"
          type="url"
          required
          autoComplete="off"
          placeholder="https://example.com/countersign"
        />
      </Field>
      <fieldset>
        <legend className="mb-1 font-medium">Events</legend>
        {WebhookEvent.options.map((event) => (
          <label key={event} className="flex cursor-pointer items-center gap-2.5 py-1">
            <input type="checkbox" name={event} defaultChecked className="size-4 accent-accent-solid" />
            <code className="text-xs">{event}</code>
          </label>
        ))}
      </fieldset>
    </MintDialog>
  );
}
