import type pg from "pg";
import type { AuditEvent } from "@/lib/core/schema/audit";
import type { JsonObject } from "@/lib/core/schema/common";

type Row = [
  id: string,
  at: string,
  actorType: string,
  actorId: string | null,
  action: string,
  resourceType: string,
  resourceId: string | null,
  result: string,
  sessionId: string | null,
  policyVersion: number | null,
  detailsJson: string,
];

const SELECT = `
  SELECT id::text AS id_text, coalesce(to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), ''),
    actor_type, actor_id, action, resource_type, resource_id, result, session_id, policy_version, details_json
  FROM audit_events`;

/** A row that was tampered with must still reach the export, where it is named. */
function readDetails(json: string): JsonObject {
  try {
    return JSON.parse(json);
  } catch {
    return { unreadable: json };
  }
}

/** Seals hash these keys in this order. */
function present(row: Row): AuditEvent {
  const [id, at, actorType, actorId, action, resourceType, resourceId, result, sessionId, version, details] =
    row;
  return {
    id,
    at,
    actor: { type: actorType, id: actorId },
    action,
    resource: { type: resourceType, id: resourceId },
    result,
    session_id: sessionId,
    policy_version: version,
    details: readDetails(details),
  };
}

/** `clauses` is SQL written in this folder; all else goes in `values`. */
export async function readEvents(
  db: pg.Pool | pg.PoolClient,
  clauses: string,
  values: unknown[],
): Promise<AuditEvent[]> {
  const { rows } = await db.query<Row>({ text: `${SELECT} ${clauses}`, values, rowMode: "array" });
  return rows.map(present);
}

/** The first events with an id above `after`, up to `upTo`. */
export async function readRange(
  db: pg.Pool | pg.PoolClient,
  { after, upTo, limit }: { after: bigint; upTo: bigint; limit: number },
): Promise<AuditEvent[]> {
  // Given both ends and no statistics, the planner would fetch and sort the whole range for every batch.
  const events = await readEvents(db, "WHERE id > $1 ORDER BY id LIMIT $2", [after, limit]);
  return events.filter(({ id }) => BigInt(id) <= upTo);
}
