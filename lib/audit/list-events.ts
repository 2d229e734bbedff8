import type { AuditEvent as EventRecord } from "@/lib/db/generated/client";
import type { Runtime } from "@/lib/runtime";
import type { AuditEvent, AuditQuery } from "@/lib/schema/audit";
import type { Page } from "@/lib/schema/common";
import { toPage } from "@/lib/store/page";

export function presentEvent(row: EventRecord): AuditEvent {
  return {
    id: String(row.id),
    at: row.at.toISOString(),
    actor: { type: row.actorType, id: row.actorId },
    action: row.action,
    resource: { type: row.resourceType, id: row.resourceId },
    result: row.result,
    session_id: row.sessionId,
    policy_version: row.policyVersion,
    details: JSON.parse(row.detailsJson),
  };
}

/** Ids are drawn before commit, so a reader stops at this one, below which no event can still appear. */
export async function settledEventId(runtime: Runtime): Promise<bigint> {
  const [row] = await runtime.db.prisma.$queryRaw<{ id: bigint }[]>`SELECT settled_event_id() AS id`;
  return row?.id ?? 0n;
}

export async function listEvents(runtime: Runtime, query: AuditQuery): Promise<Page<AuditEvent>> {
  const rows = await runtime.db.prisma.auditEvent.findMany({
    where: { id: { gt: BigInt(query.cursor ?? 0), lte: await settledEventId(runtime) } },
    orderBy: { id: "asc" },
    take: query.limit + 1,
  });
  return toPage(rows.map(presentEvent), query.limit);
}
