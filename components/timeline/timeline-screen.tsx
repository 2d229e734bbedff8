"use client";

import { CircleStop, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "@/components/data/api";
import { useLiveList, useLiveQuery } from "@/components/data/queries";
import { usePolling } from "@/components/data/use-polling";
import { EndSession, SessionLink, SessionParties } from "@/components/sessions/session-columns";
import { useReadsEverything } from "@/components/shell/viewer";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Countdown, RelativeTime } from "@/components/ui/time";
import type { ListedSession } from "@/lib/core/schema/session";
import type { TimelineEntry } from "@/lib/core/schema/timeline";
import { CallStep } from "./call-step";
import { HandoffStep, SourceStep, TurnStep } from "./part-steps";
import { Step } from "./step";

function Entry({ entry }: { entry: TimelineEntry }): ReactNode {
  switch (entry.kind) {
    case "turn":
      return <TurnStep {...entry} />;
    case "source":
      return <SourceStep {...entry} />;
    case "handoff":
      return <HandoffStep {...entry} />;
    case "call":
      return <CallStep {...entry} />;
  }
}

function Summary({ session }: { session: ListedSession }): ReactNode {
  return (
    <span className="wrap-anywhere">
      <SessionParties session={session} /> · opened <RelativeTime at={session.created_at} />
      {session.parent_id && (
        <>
          , handed off by <SessionLink id={session.parent_id} />
        </>
      )}
      {session.status === "live" && (
        <>
          {" · "}
          <Countdown until={session.expires_at} />
        </>
      )}
    </span>
  );
}

export function TimelineScreen({ sessionId }: { sessionId: string }): ReactNode {
  const path = `/sessions/${encodeURIComponent(sessionId)}`;
  const { data: session, error } = useLiveQuery<ListedSession>("calls", path);
  const timeline = useLiveList<TimelineEntry>("calls", `${path}/timeline`, { limit: "100" });
  usePolling(timeline);
  const readsEverything = useReadsEverything();

  if (hasStatus(error, 404)) {
    return (
      <EmptyState
        icon={SearchX}
        title="Session not found"
        action={<ButtonLink href="/sessions">Go to sessions</ButtonLink>}
      >
        {readsEverything
          ? "There is no session at this address. The link may have been cut short."
          : "There is no session at this address, or it holds no call that is yours to decide."}
      </EmptyState>
    );
  }
  return (
    <Page
      title={`Session ${sessionId.slice(-8)}`}
      description={
        session ? <Summary session={session} /> : "What the agent read, what it asked to do, and who decided."
      }
      actions={
        session && (
          <div className="flex items-center gap-2">
            <ButtonLink size="small" href={`/history?session_id=${session.id}`} prefetch={false}>
              Search its calls
            </ButtonLink>
            <EndSession session={session} />
          </div>
        )
      }
    >
      {!readsEverything && (
        <Notice>This shows only your calls, and what the agent had read before them.</Notice>
      )}
      <Loaded query={timeline}>
        {(entries) => (
          <ol aria-label="Timeline">
            {entries.map((entry) => (
              <Entry key={entry.id} entry={entry} />
            ))}
            {session && session.status !== "live" && !timeline.hasNextPage && (
              <Step
                icon={CircleStop}
                at={session.ended_at ?? session.expires_at}
                title={`The session ${session.status}`}
              />
            )}
          </ol>
        )}
      </Loaded>
      <LoadMore query={timeline} />
    </Page>
  );
}
