import type { JsonObject } from "@/lib/core/schema/common";
import type { Actor } from "@/lib/server/actors/actor";
import type { AuditEvent } from "@/lib/server/db/generated/client";

/**
 * Holds ids, codes and names that an admin or the host chose. Never content, arguments, credentials, or a
 * string that the agent chose.
 */
export interface NewEvent {
  action: string;
  resource: { type: string; id: string | null };
  result?: string;
  sessionId?: string;
  details?: JsonObject;
}

export type EventRow = Omit<AuditEvent, "id">;

export function eventRow(event: NewEvent, by: { actor: Actor; at: Date; policyVersion: number }): EventRow {
  return {
    at: by.at,
    actorType: by.actor.type,
    actorId: by.actor.id,
    action: event.action,
    resourceType: event.resource.type,
    resourceId: event.resource.id,
    result: event.result ?? "ok",
    sessionId: event.sessionId ?? null,
    policyVersion: by.policyVersion,
    detailsJson: JSON.stringify(event.details ?? {}),
  };
}
