import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { OutsideText } from "@/components/ui/outside-text";
import type { Column } from "@/components/ui/table";
import type { AuditEvent } from "@/lib/core/schema/audit";
import { describeAction, describeResult, inWords } from "./describe-event";

type Names = Map<string | null, string>;

const LINK = "text-accent hover:underline";
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function actorName({ actor }: AuditEvent, names: Names): string {
  return names.get(actor.id) ?? (actor.type === "session_token" ? "The agent" : inWords(actor.type));
}

function Subject({ event: { resource, details }, names }: { event: AuditEvent; names: Names }): ReactNode {
  if (!resource.id) return null;
  if (resource.type === "call") {
    return (
      <Link href={`/approvals/${resource.id}`} prefetch={false} className={LINK}>
        <OutsideText>{typeof details.tool === "string" ? details.tool : "Unknown tool"}</OutsideText>
      </Link>
    );
  }
  const name =
    resource.type === "policy" ? `Version ${resource.id}` : (names.get(resource.id) ?? details.agent);
  return (
    typeof name === "string" && (
      <span className="text-muted">
        <OutsideText>{name}</OutsideText>
      </span>
    )
  );
}

function Details({ event }: { event: AuditEvent }): ReactNode {
  const { id, resource, session_id, policy_version, details } = event;
  const facts = { event: id, [resource.type]: resource.id, policy_version, ...details };
  return (
    <dl className="mt-2 flex flex-col gap-1 text-xs">
      {Object.entries(facts).map(
        ([name, value]) =>
          value !== null && (
            <div key={name}>
              <dt className="mr-2 inline whitespace-nowrap text-muted">{inWords(name)}</dt>
              <dd className="inline font-mono break-all">
                <OutsideText>{typeof value === "string" ? value : JSON.stringify(value)}</OutsideText>
              </dd>
            </div>
          ),
      )}
      {session_id && (
        <div>
          <dt className="sr-only">Session</dt>
          <dd>
            <Link href={`/audit?session=${session_id}`} prefetch={false} className={LINK}>
              All events of this session
            </Link>
          </dd>
        </div>
      )}
    </dl>
  );
}

export function eventColumns(names: Names): Column<AuditEvent>[] {
  const time = ({ at }: AuditEvent): ReactNode => (
    <time dateTime={at} title={at} className="whitespace-nowrap text-muted tabular-nums">
      {at && TIME.format(new Date(at))}
    </time>
  );
  const actor = (event: AuditEvent): ReactNode => <OutsideText>{actorName(event, names)}</OutsideText>;
  return [
    { title: "Time", kind: "wide", cell: time },
    {
      title: "Event",
      cell: (event) => (
        <div className="sm:w-[min(19rem,24vw)]">
          <details>
            <summary className="cursor-pointer font-medium wrap-anywhere marker:text-muted">
              <OutsideText>{describeAction(event, names)}</OutsideText>
            </summary>
            <Details event={event} />
          </details>
          <div className="pl-3.5 text-xs">
            {event.resource.id !== event.actor.id && <Subject event={event} names={names} />}
            <p className="flex flex-wrap gap-x-3 text-muted sm:hidden">
              <span>{actor(event)}</span>
              {time(event)}
            </p>
          </div>
        </div>
      ),
    },
    { title: "By", kind: "wide", cell: actor },
    {
      title: "Result",
      cell(event) {
        const { label, tone } = describeResult(event);
        return <Badge tone={tone}>{label}</Badge>;
      },
    },
  ];
}
