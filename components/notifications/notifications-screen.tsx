"use client";

import type { ReactNode } from "react";
import { useLiveQuery } from "@/components/data/queries";
import { usePolling } from "@/components/data/use-polling";
import { Loaded } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import type { Notifications } from "@/lib/core/schema/notify";
import { SlackSection } from "./slack-section";
import { WebhooksSection } from "./webhooks-section";

export function NotificationsScreen(): ReactNode {
  const query = useLiveQuery<Notifications>("control", "/notifications");
  usePolling(query);
  return (
    <Page title="Notifications" description="Who hears of a held call. No arguments or source text are sent.">
      <Loaded query={query}>
        {({ slack, slack_manifest, webhooks }) => (
          <>
            <SlackSection slack={slack} manifest={slack_manifest} />
            <WebhooksSection webhooks={webhooks} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
