// What a reviewer or a requester may know of agents and kill switches, and what a requester may stop.
import { AppError } from "@/lib/core/errors";
import type { KillScope, KillSwitch } from "@/lib/core/schema/kill-switch";
import type { ObservedAgent } from "@/lib/core/schema/policy";
import { type Actor, displayName, type PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";
import { observedNow } from "@/lib/server/policy/versions";
import type { Runtime } from "@/lib/server/store/runtime";
import { actsForSql, trimmed } from "./kill-scope-sql";
import { confined, readableSessionSql } from "./need-to-know";

function isRequester(actor: Actor): actor is PersonActor & { role: "requester" } {
  return actor.type === "person" && actor.role === "requester";
}

/** The sessions whose names and number the actor may know: those that act for them or hold a call of theirs. */
export function ownSessionSql(actor: Actor): Prisma.Sql {
  const person = confined(actor);
  return person
    ? Prisma.sql`(${actsForSql(person.email)} OR ${readableSessionSql(person)})`
    : Prisma.sql`true`;
}

type Names = Record<"agent" | "principal" | "tenant", string | null>;

function liveNames(tx: Tx, where: Prisma.Sql): Promise<Names[]> {
  return tx.$queryRaw`
    SELECT DISTINCT ${trimmed("agent")} AS agent, ${trimmed("principalId")} AS principal, ${trimmed("tenant")} AS tenant
    FROM sessions WHERE ended_at IS NULL AND expires_at > ${new Date()} AND ${where}`;
}

/** Leaves out the switches that name someone else's principal or tenant, or, for a requester, someone else's agent. */
export async function switchesFor(tx: Tx, actor: Actor, switches: KillSwitch[]): Promise<KillSwitch[]> {
  const person = confined(actor);
  if (!person || switches.length === 0) return switches;
  const own = await liveNames(tx, ownSessionSql(person));
  const guarded = ["principal", "tenant", ...(isRequester(person) ? (["agent"] as const) : [])] as const;
  return switches.filter(({ scope, engaged_by }) => {
    if (engaged_by === displayName(person)) return true;
    if (scope.email) return scope.email === person.email;
    return guarded.every((by) => !scope[by] || own.some((names) => names[by] === scope[by]));
  });
}

export async function observedFor(runtime: Runtime, actor: Actor): Promise<ObservedAgent[]> {
  const observed = await observedNow(runtime);
  if (!isRequester(actor) || observed.length === 0) return observed;
  const own = await liveNames(runtime.db.prisma, actsForSql(actor.email));
  return observed.filter(({ agent }) => own.some((names) => names.agent === agent));
}

/**
 * The scope as this actor may engage it. A requester's always names their address, also beside a principal's id:
 * hosts choose those ids, and two people may share one.
 */
export async function permittedScope(tx: Tx, actor: Actor, scope: KillScope): Promise<KillScope> {
  if (!isRequester(actor)) return scope;
  const { email } = actor;
  if (scope.email === email) return scope;
  if (scope.principal && !scope.email) {
    const own = await liveNames(tx, actsForSql(email));
    if (own.some(({ principal }) => principal === scope.principal)) return { ...scope, email };
  }
  throw new AppError(
    "forbidden",
    `A requester can stop only their own agents: use the scope {"email": "${email}"}.`,
  );
}
