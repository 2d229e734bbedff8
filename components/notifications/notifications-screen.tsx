"use client";

import type { ReactNode } from "react";
import { useLiveQuery } from "@/components/data/queries";
import { usePolling } from "@/components/data/use-polling";
import { Loaded } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import type { Notifications } from "@/lib/core/schema/notify";
import { DELIVERY_POLL_MS, DeliveryLog } from "./delivery-log";
import { SlackSection } from "./slack-section";
import { WebhooksSection } from "./webhooks-section";

export function NotificationsScreen(): ReactNode {
  const query = useLiveQuery<Notifications>("control", "/notifications");
  usePolling(query, DELIVERY_POLL_MS);
  return (
    <Page title="Notifications" description="Who hears of a held call. No arguments or source text are sent.">
      <Loaded steady query={query}>
        {({ slack, slack_manifest, webhooks }) => (
          <>
            <SlackSection slack={slack} manifest={slack_manifest} />
            <WebhooksSection webhooks={webhooks} />
            {(slack.source || webhooks.length > 0) && <DeliveryLog webhooks={webhooks} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
