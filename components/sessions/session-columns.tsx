import Link from "next/link";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useViewer } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { OutsideText } from "@/components/ui/outside-text";
import type { Column } from "@/components/ui/table";
import { Countdown, RelativeTime } from "@/components/ui/time";
import type { ListedSession } from "@/lib/core/schema/session";

export function SessionLink({ id }: { id: string }): ReactNode {
  return (
    <Link
      href={`/sessions/${id}`}
      prefetch={false}
      title="This session's timeline"
      className="link font-mono whitespace-nowrap"
    >
      {/* Its start is a timestamp, which neighbours share. */}
      {id.slice(-8)}
    </Link>
  );
}

export function SessionParties({ session }: { session: ListedSession }): ReactNode {
  return (
    <>
      {session.agent} <span className="font-normal text-muted">for</span>{" "}
      <OutsideText>{session.principal_id}</OutsideText>
      {session.tenant && (
        <span className="font-normal text-muted">
          {" "}
          in <OutsideText>{session.tenant}</OutsideText>
        </span>
      )}
    </>
  );
}

function Summary({ session }: { session: ListedSession }): ReactNode {
  return (
    <>
      <p className="font-medium">
        <SessionParties session={session} />
      </p>
      <Link href={`/sessions/${session.id}`} prefetch={false} className="link line-clamp-2 w-fit">
        {session.intent ? (
          <OutsideText>{session.intent}</OutsideText>
        ) : (
          <span className="text-muted italic">Content erased</span>
        )}
      </Link>
      <p className="mt-0.5 text-xs text-muted">
        <span className="font-mono">{session.id.slice(-8)}</span>
        {session.parent_id && (
          <>
            , handed off by <SessionLink id={session.parent_id} />
          </>
        )}
        {session.status === "live" && (
          <span className="sm:hidden">
            {" "}
            · {session.open_calls} open · <Countdown until={session.expires_at} />
          </span>
        )}
      </p>
    </>
  );
}

export function EndSession({ session }: { session: ListedSession }): ReactNode {
  const { person } = useViewer();
  if (session.status !== "live") return <Badge>{session.status === "ended" ? "Ended" : "Expired"}</Badge>;
  if (person.role !== "admin") return <Badge tone="success">Live</Badge>;
  return (
    <ConfirmDialog
      trigger={
        <Button variant="ghost" size="small" className="-mr-2">
          End
        </Button>
      }
      title={`End this session of ${session.agent}?`}
      description="Its open calls are cancelled, and the sessions that it handed off to end with it. The application can open a new one."
      confirm="End session"
      topic="calls"
      onConfirm={() => api(`/sessions/${session.id}`, { method: "DELETE" })}
    />
  );
}

export const SESSION_COLUMNS: Column<ListedSession>[] = [
  { title: "Session", cell: (session) => <Summary session={session} /> },
  {
    title: "Calls",
    kind: "wide",
    cell: ({ open_calls }) =>
      open_calls > 0 ? (
        <Badge tone="accent">{open_calls} open</Badge>
      ) : (
        <span className="whitespace-nowrap text-muted">None open</span>
      ),
  },
  {
    title: "Opened",
    kind: "wide",
    cell: ({ created_at, expires_at, status }) => (
      <>
        <RelativeTime at={created_at} />
        {status === "live" && (
          <p className="text-xs text-muted">
            <Countdown until={expires_at} />
          </p>
        )}
      </>
    ),
  },
  { title: "Actions", kind: "actions", cell: (session) => <EndSession session={session} /> },
];
