import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { ignoresCase, type KillTarget } from "@/lib/core/gate/kill-scope";
import { ToolSet } from "@/lib/core/policy/tool-patterns";
import type { KillScope } from "@/lib/core/schema/kill-switch";
import type { Effect } from "@/lib/core/schema/policy";
import { Prisma } from "@/lib/server/db/generated/client";
import { likeTool } from "@/lib/server/db/like";

/** What `trim` takes off a name. */
const SPACES =
  " \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";

export function trimmed(field: Exclude<keyof KillTarget, "principal">): Prisma.Sql {
  return Prisma.sql`btrim(${Prisma.raw(field === "principalId" ? "principal_id" : field)}, ${SPACES})`;
}

/** Whether the entry that now governs the call's tool has this effect. */
function declaredWith(effect: Effect, { document: { tools } }: CompiledPolicy): Prisma.Sql {
  const names = Object.keys(tools);
  const { patterns } = new ToolSet(names);
  const hasEffect = (name: string): boolean => tools[name]?.effect === effect;
  return Prisma.sql`
    CASE WHEN tool = ANY(${names}::text[]) THEN tool = ANY(${names.filter(hasEffect)}::text[]) ELSE (
      SELECT has_effect
      FROM unnest(${patterns.map(likeTool)}::text[], ${patterns.map(hasEffect)}::boolean[])
        WITH ORDINALITY AS entry(form, has_effect, place)
      WHERE tool LIKE form ORDER BY place LIMIT 1
    ) END`;
}

/** The sessions whose principal has this address. PostgreSQL reads no JSON that holds NUL or half a surrogate pair. */
export function actsForSql(email: string): Prisma.Sql {
  return Prisma.sql`CASE WHEN strpos(principal_json, ${JSON.stringify(email)}) = 0 THEN false ELSE
    regexp_replace(principal_json, ${String.raw`\\u(0000|d[89a-f][0-9a-f]{2})`}, ${String.raw`\\ufffd`}, 'g')::json ->> 'email' = ${email} END`;
}

/** The stored calls that a scope `covers`. */
export function scopeSql({ email, ...scope }: KillScope, policy: CompiledPolicy): Prisma.Sql {
  if (email) {
    return Prisma.sql`${scopeSql(scope, policy)} AND (SELECT ${actsForSql(email)} FROM sessions WHERE id = calls.session_id)`;
  }
  const { agent, tool, effect, tenant, principal } = scope;
  if (agent) return Prisma.sql`${trimmed("agent")} = ${agent}`;
  if (tenant) return Prisma.sql`${trimmed("tenant")} = ${tenant}`;
  if (principal) return Prisma.sql`${trimmed("principalId")} = ${principal}`;
  if (tool) {
    const like = Prisma.raw(ignoresCase(tool, policy) ? "ILIKE" : "LIKE");
    return Prisma.sql`${trimmed("tool")} COLLATE "C" ${like} ${likeTool(tool)}`;
  }
  return effect
    ? Prisma.sql`(effect IS NULL OR effect = ${effect} OR ${declaredWith(effect, policy)})`
    : Prisma.sql`true`;
}
