import type pg from "pg";
import { SYSTEM } from "@/lib/server/actors/actor";
import { type ClosedCall, closedEvent, closeSql } from "@/lib/server/calls/close-calls";
import { Prisma } from "@/lib/server/db/generated/client";
import { eventRow, type NewEvent } from "@/lib/server/store/event";
import { rowsJson } from "@/lib/server/store/rows-json";

const CALLS_A_BATCH = 1000;

export type Closed = Record<"sessions" | "calls" | "grants" | "sign_ins" | "links", number>;

/** For a transaction that has the store to itself, and so needs no step. */
export async function audit(client: pg.ClientBase, events: NewEvent[]): Promise<void> {
  const { rows } = await client.query("SELECT coalesce(max(version), 0) AS version FROM policy_versions");
  const by = { actor: SYSTEM, at: new Date(), policyVersion: rows[0].version };
  await client.query("SELECT append_events($1::text::jsonb)", [
    rowsJson(events.map((event) => eventRow(event, by))),
  ]);
}

async function cancelOpenCalls(client: pg.ClientBase): Promise<number> {
  const { text, values } = closeSql({ cause: "restored", where: Prisma.sql`true`, most: CALLS_A_BATCH });
  // Their entries would go on counting towards limits, so those are counted anew.
  await client.query("UPDATE limit_counters SET name = NULL");
  for (let count = 0; ;) {
    const { rows } = await client.query<ClosedCall>(text, values);
    if (rows.length === 0) return count;
    count += rows.length;
    await audit(
      client,
      rows.map((call) => closedEvent(call, "restored")),
    );
  }
}

const STOP = { scope: {}, reason: "A backup was restored" };

/** A switch that the backup holds keeps its reason. One from an earlier restore keeps that backup's time too. */
async function stopEverything(client: pg.ClientBase, madeAt: string): Promise<void> {
  await client.query(
    `INSERT INTO kill_switches (scope_json, reason, engaged_by, engaged_at, backup_made_at)
     VALUES ($1, $2, 'Countersign', now(), $3)
     ON CONFLICT (scope_json) DO UPDATE SET backup_made_at = coalesce(kill_switches.backup_made_at, $3)`,
    [JSON.stringify(STOP.scope), STOP.reason, madeAt],
  );
}

/** Whatever was open when the backup was made may have been spent or stopped since, so none of it survives. */
export async function closeWhatWasOpen(client: pg.ClientBase, madeAt: string): Promise<Closed> {
  const change = async (sql: string): Promise<number> => (await client.query(sql)).rowCount ?? 0;
  const closed = {
    calls: await cancelOpenCalls(client),
    sessions: await change(
      "UPDATE sessions SET ended_at = now() WHERE ended_at IS NULL AND expires_at > now()",
    ),
    grants: await change(
      "UPDATE grants SET revoked_at = now() WHERE revoked_at IS NULL AND expires_at > now()",
    ),
    sign_ins: await change("DELETE FROM sign_ins"),
    links: await change(
      "UPDATE users SET invitation_hash = NULL, invitation_ends = NULL WHERE invitation_hash IS NOT NULL",
    ),
  };
  // A passkey may have been removed since, so each waits for an admin, who has none yet to confirm with.
  await change("UPDATE passkeys SET is_anchor = false");
  await change("UPDATE users SET trusted_until = NULL");
  const passkeys = await change("UPDATE passkeys SET status = 'restored' WHERE status <> 'removed'");
  const details = { made_at: madeAt, ...closed, ...(passkeys > 0 && { passkeys }) };
  await stopEverything(client, madeAt);
  await audit(client, [
    { action: "store.restored", resource: { type: "store", id: null }, details },
    { action: "kill_switch.engaged", resource: { type: "kill_switch", id: null }, details: STOP },
  ]);
  // Receivers may have had these already, and may know better how the cancelled calls ended.
  await change("DELETE FROM deliveries");
  return closed;
}
