import type { Actor } from "@/lib/server/actors/actor";
import { assertStillValid } from "@/lib/server/actors/key-index";
import { assertStanding } from "@/lib/server/actors/standing";
import type { Tx } from "@/lib/server/db/database";
import type { Prisma } from "@/lib/server/db/generated/client";
import type { Control } from "./control";
import { type EventRow, eventRow, type NewEvent } from "./event";
import { CHANNEL, type Notice } from "./notices";
import { rowsJson } from "./rows-json";
import type { Runtime } from "./runtime";
import { whenWarm } from "./when-warm";

export type Store = Pick<Runtime, "db" | "control" | "notices">;

/** Locks are taken in this order, so steps cannot deadlock. */
export interface StepOptions {
  actor: Actor;
  /** Waits for every step in flight, on any replica, and holds back new ones until this one has committed. */
  changesControl?: boolean;
  /** The root session whose family this step changes, or judges a call against. */
  family?: string;
  call?: string;
}

export interface Step {
  tx: Tx;
  actor: Actor;
  /** As it was when the step began; no other step can change it until this one ends. */
  control: Control;
  /** Of the family that the step has locked. */
  revision: number | null;
  now: Date;
  audit(event: NewEvent): void;
  /** For a step that finds out who its actor is. */
  auditAs(actor: Actor, event: NewEvent): void;
  /** For many events: a query that gives action, resource type, resource id, result, session id and details. */
  auditEach(select: Prisma.Sql): void;
  announce(notice: Notice): void;
  afterCommit(action: () => void): void;
}

/**
 * Runs a change as one transaction with its audit events. A throw leaves nothing behind. A step that meets
 * cold parts gives up its locks while they are prepared, and runs again.
 */
export function commit<Result>(
  runtime: Store,
  options: StepOptions,
  work: (step: Step) => Promise<Result>,
): Promise<Result> {
  return whenWarm(() => commitOnce(runtime, options, work));
}

async function commitOnce<Result>(
  runtime: Store,
  options: StepOptions,
  work: (step: Step) => Promise<Result>,
): Promise<Result> {
  const { actor, changesControl = false, family = null, call = null } = options;
  const events: EventRow[] = [];
  const bulks: { earlier: EventRow[]; select: Prisma.Sql }[] = [];
  const notices = new Set<Notice>(changesControl ? ["control"] : []);
  const followUps: (() => void)[] = [];

  const result = await runtime.db.prisma.$transaction(async (tx) => {
    const [locked] = await tx.$queryRaw<{ epoch: number; revision: number | null }[]>`
      SELECT * FROM open_step(${changesControl}, ${family}::uuid, ${call}::uuid)`;
    const control = await runtime.control.at(locked?.epoch ?? Number.NaN, tx);
    assertStillValid(actor, control);
    await assertStanding(tx, actor);
    const now = new Date();
    const auditAs = (by: Actor, event: NewEvent): void => {
      events.push(eventRow(event, { actor: by, at: now, policyVersion: control.policy.version }));
    };
    const value = await work({
      tx,
      actor,
      control,
      revision: locked?.revision ?? null,
      now,
      audit: (event) => auditAs(actor, event),
      auditAs,
      auditEach: (select) => bulks.push({ earlier: events.splice(0), select }),
      announce: (notice) => notices.add(notice),
      afterCommit: (action) => followUps.push(action),
    });
    for (const { earlier, select } of bulks) {
      // This also takes the lock on the log's ids.
      await tx.$executeRaw`SELECT append_events(${rowsJson(earlier)}::jsonb)`;
      await tx.$executeRaw`
        INSERT INTO audit_events
          (at, actor_type, actor_id, policy_version, action, resource_type, resource_id, result, session_id, details_json)
        SELECT ${now}::timestamptz, ${actor.type}::text, ${actor.id}::text, ${control.policy.version}::int, *
        FROM (${select}) AS events`;
    }
    if (changesControl || events.length > 0 || notices.size > 0) {
      await tx.$executeRaw`
        SELECT end_step(${changesControl}, ${rowsJson(events)}::jsonb, ${CHANNEL}, ${[...notices]}::text[])`;
    }
    return value;
  });

  for (const action of followUps) action();
  for (const notice of notices) runtime.notices.deliver(notice);
  return result;
}
