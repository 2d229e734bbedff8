import { Send } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useLiveQuery } from "@/components/data/queries";
import { useChange } from "@/components/data/use-change";
import { usePolling } from "@/components/data/use-polling";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import type { Tone } from "@/components/ui/tone";
import type { Deliveries, DeliveryStatus, LoggedDelivery, Webhook } from "@/lib/core/schema/notify";

/** Deliveries announce nothing, so the screen asks. */
export const DELIVERY_POLL_MS = 2000;
const [FEW, MANY] = [20, 200];

const STATUSES: Record<DeliveryStatus, [string, Tone]> = {
  delivered: ["Delivered", "success"],
  retrying: ["Retrying", "warning"],
  failed: ["Failed", "danger"],
  skipped: ["No longer needed", "neutral"],
};

const EVENTS: Record<string, string> = {
  "call.held": "Call held",
  "call.escalated": "Call escalated",
  "call.passed": "Call passed on",
  "call.expiring": "Reminder",
  "call.updated": "Message updated",
  "call.decided": "Call decided",
  "call.redeemed": "Call redeemed",
  "kill_switch.engaged": "Kill switch engaged",
  "kill_switch.released": "Kill switch released",
  "passkey.changed": "Passkey changed",
  test: "Test",
};

function Entry({ entry, webhooks }: { entry: LoggedDelivery; webhooks: Webhook[] }): ReactNode {
  const { id, event, call_id, webhook_id, sent_to, status, error, attempts } = entry;
  const retry = useChange("control", () =>
    api("/notifications/deliveries/retry", { method: "POST", body: { id } }),
  );
  const [label, tone] = STATUSES[status];
  const what = EVENTS[event] ?? event;
  const where = webhook_id
    ? (webhooks.find((webhook) => webhook.id === webhook_id)?.url ?? "A webhook")
    : `Slack${sent_to ? ` · ${sent_to}` : ""}`;
  return (
    <li className="flex items-start justify-between gap-3 px-4 py-2.5">
      <div className="flex min-w-0 flex-col gap-0.5 wrap-anywhere">
        <p className="flex flex-wrap items-center gap-x-2 font-medium">
          {call_id ? (
            <Link href={`/approvals/${call_id}`} prefetch={false} className="link">
              {what}
            </Link>
          ) : (
            what
          )}
          <Badge tone={tone}>{label}</Badge>
        </p>
        <p className="text-xs text-muted">
          {where} · <RelativeTime at={entry.tried_at} />
          {attempts > 1 && ` · ${attempts} attempts`}
        </p>
        {error && (
          <p className="text-xs">
            <OutsideText>{error}</OutsideText>
          </p>
        )}
        {entry.can_retry && <ErrorNotice error={retry.error} />}
      </div>
      {entry.can_retry && (
        <Button size="small" busy={retry.isPending} onClick={() => retry.mutate()}>
          Retry
        </Button>
      )}
    </li>
  );
}

export function DeliveryLog({ webhooks }: { webhooks: Webhook[] }): ReactNode {
  const [onlyFailed, setOnlyFailed] = useState(false);
  const [shown, setShown] = useState(FEW);
  const query = useLiveQuery<Deliveries>(
    "control",
    `/notifications/deliveries?limit=${MANY}${onlyFailed ? "&status=failed" : ""}`,
  );
  usePolling(query, DELIVERY_POLL_MS);
  const filter = (
    <label className="flex cursor-pointer items-center gap-2 text-muted">
      <input
        type="checkbox"
        className="size-4 accent-accent-solid"
        checked={onlyFailed}
        onChange={(event) => setOnlyFailed(event.target.checked)}
      />
      Only failures
    </label>
  );
  return (
    <Section title="Delivery log" aside={filter}>
      <Loaded query={query}>
        {({ data }) => (
          <Card>
            {data.length === 0 && (
              <EmptyState icon={Send} title={onlyFailed ? "No failures" : "Nothing sent yet"}>
                Each message to Slack or a webhook is listed here, with how it went.
              </EmptyState>
            )}
            <ul aria-label="Deliveries" className="divide-y">
              {data.slice(0, shown).map((entry) => (
                <Entry key={entry.id} entry={entry} webhooks={webhooks} />
              ))}
            </ul>
            {data.length > shown && (
              <div className="border-t px-4 py-2.5">
                <Button variant="ghost" size="small" onClick={() => setShown(MANY)}>
                  Show {data.length - shown} older
                </Button>
              </div>
            )}
          </Card>
        )}
      </Loaded>
    </Section>
  );
}
