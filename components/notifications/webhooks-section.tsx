import { Webhook as WebhookIcon } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { EmptyState } from "@/components/ui/empty-state";
import { ErrorNotice } from "@/components/ui/notice";
import type { Webhook } from "@/lib/core/schema/notify";
import { AddWebhookDialog } from "./add-webhook-dialog";
import { Delivery } from "./delivery";

function WebhookCard({ webhook }: { webhook: Webhook }): ReactNode {
  const { id, url, events, disabled } = webhook;
  const path = `/notifications/webhooks/${id}`;
  const toggle = useChange("control", () => api(path, { method: "PATCH", body: { disabled: !disabled } }));
  return (
    <Card role="group" aria-label={url}>
      <div className="flex flex-col gap-1 px-4 py-3 wrap-anywhere">
        <p className="flex items-start justify-between gap-3 font-medium">
          {url}
          {disabled && <Badge tone="warning">Disabled</Badge>}
        </p>
        <code className="text-xs text-muted">{events.join(", ")}</code>
        <ErrorNotice error={toggle.error} />
      </div>
      <Delivery state={webhook} testPath={`${path}/test`}>
        <Button size="small" busy={toggle.isPending} onClick={() => toggle.mutate()}>
          {disabled ? "Enable" : "Disable"}
        </Button>
        <ConfirmDialog
          trigger={
            <Button variant="ghost" size="small">
              Delete
            </Button>
          }
          title="Delete this webhook?"
          description={`Nothing more is sent to ${url}, and its secret is deleted. This cannot be undone.`}
          confirm="Delete webhook"
          topic="control"
          onConfirm={() => api(path, { method: "DELETE" })}
        />
      </Delivery>
    </Card>
  );
}

export function WebhooksSection({ webhooks }: { webhooks: Webhook[] }): ReactNode {
  return (
    <Section title="Outgoing webhooks" aside={<AddWebhookDialog />}>
      {webhooks.map((webhook) => (
        <WebhookCard key={webhook.id} webhook={webhook} />
      ))}
      {webhooks.length === 0 && (
        <Card>
          <EmptyState icon={WebhookIcon} title="No webhooks yet">
            Signed events tell your own systems of a decision, so that a sleeping agent can resume.
          </EmptyState>
        </Card>
      )}
    </Section>
  );
}
