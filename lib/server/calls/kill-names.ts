// A scope is typed in a hurry, and "send email" or "U1" must not look engaged while it stops nothing.
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { spellAs, spellTool } from "@/lib/core/policy/spelling";
import { Email } from "@/lib/core/schema/common";
import { type KillScope, type NamedBy, scopedName } from "@/lib/core/schema/kill-switch";
import type { Actor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";
import { actsForSql, trimmed } from "./kill-scope-sql";
import { ownSessionSql } from "./own-agents";

/** Bounds the look-up that comes before a stop. */
const RECENT_SESSIONS = Prisma.sql`(SELECT * FROM sessions ORDER BY id DESC LIMIT 10000) AS sessions`;

/** The names by which a scope can match a session. */
export const SESSION_NAMES = {
  agent: Prisma.sql`ARRAY[${trimmed("agent")}]`,
  tool: Prisma.sql`tools`,
  tenant: Prisma.sql`ARRAY[${trimmed("tenant")}]`,
  principal: Prisma.sql`ARRAY[${trimmed("principalId")}]`,
};

/** `foldName` in SQL. */
export function foldedSql(text: Prisma.Sql | string): Prisma.Sql {
  return Prisma.sql`regexp_replace(lower(${text}), '[[:space:]_.-]+', '', 'g')`;
}

interface Asking {
  tx: Tx;
  actor: Actor;
  policy: CompiledPolicy;
}

async function spellFromSessions(
  { tx, actor }: Asking,
  by: NamedBy,
  typed: string,
): Promise<string | undefined> {
  const alike = await tx.$queryRaw<{ name: string }[]>`
    SELECT DISTINCT name
    FROM ${RECENT_SESSIONS}, unnest(${SESSION_NAMES[by]}) AS name
    WHERE ${foldedSql(Prisma.sql`name`)} = ${foldedSql(typed)} AND ${ownSessionSql(actor)}`;
  return spellAs(
    typed,
    alike.map(({ name }) => name),
  );
}

async function isLiveName({ tx }: Asking, by: NamedBy, name: string): Promise<boolean> {
  const found = await tx.$queryRaw<unknown[]>`
    SELECT 1 FROM sessions
    WHERE ended_at IS NULL AND expires_at > ${new Date()} AND ${name} = ANY(${SESSION_NAMES[by]}) LIMIT 1`;
  return found.length > 0;
}

/**
 * The real name that the actor means, if there is just one. A program may mean a name that has not been seen yet,
 * so for a key only the case and spaces of the policy's own names are put right.
 */
export async function meantName(asking: Asking, by: NamedBy, typed: string): Promise<string | undefined> {
  const { document } = asking.policy;
  let name: string | undefined;
  if (by === "tool") name = spellTool(typed, document);
  if (by === "agent") name = spellAs(typed, Object.keys(document.agents));
  if (name?.toLowerCase() === typed.toLowerCase()) return name;
  const isPerson = asking.actor.type === "person";
  if (name && !isPerson) return /\s/.test(typed) ? name : undefined;
  name ??= await spellFromSessions(asking, by, typed);
  if (name === undefined || name === typed) return name;
  // What is typed may be a name in its own right, in a session that is older or that the actor cannot see.
  return isPerson && !(await isLiveName(asking, by, typed)) ? name : undefined;
}

/** The console names a principal by address, so a person may type that in place of the id. */
export async function meantEmail(
  { tx, actor }: Asking,
  by: NamedBy,
  typed: string,
): Promise<string | undefined> {
  const email = by === "principal" && actor.type === "person" && Email.safeParse(typed).data;
  if (!email) return undefined;
  const found = await tx.$queryRaw<unknown[]>`
    SELECT 1 FROM ${RECENT_SESSIONS}
    WHERE ${actsForSql(email)} AND ${ownSessionSql(actor)} LIMIT 1`;
  return found.length > 0 ? email : undefined;
}

/** `isKnown` unless the scope has a name that neither the policy nor a recent session has. */
export async function meantScope(
  asking: Asking,
  scope: KillScope,
): Promise<{ scope: KillScope; isKnown: boolean }> {
  const named = scopedName(scope);
  if (!named) return { scope, isKnown: true };
  const name = await meantName(asking, named.by, named.value);
  const email = !name && !scope.email && (await meantEmail(asking, named.by, named.value));
  if (email) return { scope: { email }, isKnown: true };
  return { scope: { ...scope, [named.by]: name ?? named.value }, isKnown: name !== undefined };
}
