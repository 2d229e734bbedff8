import type { Actor } from "@/lib/server/actors/actor";
import { assertStillValid } from "@/lib/server/actors/key-index";
import { assertStanding } from "@/lib/server/actors/standing";
import type { Tx } from "@/lib/server/db/database";
import type { Control } from "./control";
import { type EventRow, eventRow, type NewEvent } from "./event";
import { giveWay } from "./give-way";
import { CHANNEL, type Notice } from "./notices";
import { rowsJson } from "./rows-json";
import type { Runtime } from "./runtime";

export type Store = Pick<Runtime, "db" | "control" | "notices">;

/** Locks are taken in this order, so steps cannot deadlock. */
export interface StepOptions {
  actor: Actor;
  /** The root sessions whose families this step changes, or judges a call against. */
  families?: string[];
  /** Waits for every step in flight, on any replica, and holds back new ones until this one has committed. */
  changesControl?: boolean;
  /**
   * For a step that lets no call proceed, and may take long: no kill switch waits for it. A change of control
   * that commits meanwhile counts as having come after it.
   */
  ignoresControl?: boolean;
  call?: string;
}

export interface Step {
  tx: Tx;
  actor: Actor;
  /** As it was when the step began; no other step can change it until this one ends, unless this one ignores it. */
  control: Control;
  /** Of the first family that the step has locked. */
  revision: number | null;
  now: Date;
  audit(event: NewEvent): void;
  /** For a step that finds out who its actor is. */
  auditAs(actor: Actor, event: NewEvent): void;
  announce(notice: Notice): void;
  /** As `giveWay`, unless this step holds the database's only connection, which the others would wait for. */
  giveWay(length: number): Promise<void> | undefined;
  beforeCommit(write: () => Promise<unknown>): void;
  afterCommit(action: () => void): void;
}

/** Runs a change as one transaction with its audit events. A throw leaves nothing behind. */
export async function commit<Result>(
  runtime: Store,
  options: StepOptions,
  work: (step: Step) => Promise<Result>,
): Promise<Result> {
  const { actor, changesControl = false, families = [], call = null } = options;
  const controlUse = changesControl ? "changes" : options.ignoresControl ? "ignores" : "reads";
  const events: EventRow[] = [];
  const lastWrites: (() => Promise<unknown>)[] = [];
  const notices = new Set<Notice>(changesControl ? ["control"] : []);
  const followUps: (() => void)[] = [];

  const result = await runtime.db.prisma.$transaction(async (tx) => {
    const [locked] = await tx.$queryRaw<{ epoch: number; revision: number | null }[]>`
      SELECT * FROM open_step(${controlUse}, ${families}::uuid[], ${call}::uuid)`;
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
      giveWay: (length) => (runtime.db.kind === "embedded" ? undefined : giveWay(length)),
      beforeCommit: (write) => lastWrites.push(write),
      announce: (notice) => notices.add(notice),
      afterCommit: (action) => followUps.push(action),
    });
    for (const write of lastWrites) await write();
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
