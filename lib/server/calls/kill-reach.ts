import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { comparable } from "@/lib/core/gate/kill-scope";
import { foldName } from "@/lib/core/policy/spelling";
import { declaredUnder, overlaps } from "@/lib/core/policy/tool-patterns";
import type { KillReach, KillReachQuery } from "@/lib/core/schema/kill-switch";
import type { Actor } from "@/lib/server/actors/actor";
import { Prisma } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { countOpenCalls } from "./close-calls";
import { foldedSql, meantEmail, meantName, SESSION_NAMES } from "./kill-names";
import { actsForSql } from "./kill-scope-sql";
import { confined, readableSql } from "./need-to-know";
import { ownSessionSql } from "./own-agents";

const SUGGESTIONS = 20;

/** Whether this entry of a session's tools covers any that a scope does. An observed session's `*` may have any effect. */
function reaches(name: string, by: "tool" | "effect", value: string, policy: CompiledPolicy): boolean {
  if (by === "tool") return overlaps(...comparable(value, name, policy));
  const { tools } = policy.document;
  return name === "*" || declaredUnder(tools, name).some((key) => tools[key]?.effect === value);
}

/** What a switch would stop now, of what the actor may know. A session matches a tool or an effect if it may call such a tool. */
export async function killReach(
  runtime: Runtime,
  actor: Actor,
  { by, value: typed = "" }: KillReachQuery,
): Promise<KillReach> {
  const at = { tx: runtime.db.prisma, control: await runtime.control.fresh(), now: new Date() };
  const live = Prisma.sql`ended_at IS NULL AND expires_at > ${at.now} AND ${ownSessionSql(actor)}`;
  const countSessions = async (which: Prisma.Sql): Promise<number> => {
    const [sessions] = await at.tx.$queryRaw<{ count: number }[]>`
      SELECT count(*)::int AS count FROM sessions WHERE ${live} AND ${which}`;
    return sessions?.count ?? 0;
  };
  const { policy } = at.control;
  const isNamed = by !== undefined && by !== "effect" && typed !== "";
  const asking = { tx: at.tx, actor, policy };
  const meant = isNamed ? await meantName(asking, by, typed) : undefined;
  const email = isNamed && !meant && (await meantEmail(asking, by, typed));
  if (email) {
    return {
      live_sessions: await countSessions(actsForSql(email)),
      open_calls: await countOpenCalls(at, { scope: { email }, among: readableSql(actor) }),
      suggestions: [],
      name: email,
    };
  }
  const value = meant ?? typed;
  const scope = by ? { [by]: value } : {};
  const names = by && SESSION_NAMES[by === "effect" ? "tool" : by];
  let wanted = [value];
  if (by === "tool" || by === "effect") {
    const held = await at.tx.$queryRaw<{ name: string }[]>`
      SELECT DISTINCT unnest(tools) AS name FROM sessions WHERE ${live}`;
    wanted = held.flatMap(({ name }) => (reaches(name, by, value, policy) ? name : []));
  }
  if (!value) wanted = [];
  const suggested =
    names && by !== "effect"
      ? await at.tx.$queryRaw<{ name: string }[]>`
          SELECT name FROM sessions, unnest(${names}) AS name
          WHERE ${live} AND name <> '' AND strpos(${foldedSql(Prisma.sql`name`)}, ${foldedSql(typed)}) > 0
          GROUP BY name ORDER BY count(*) DESC, name LIMIT ${SUGGESTIONS}`
      : [];
  const declared =
    (by === "tool" || by === "agent") && !confined(actor) ? Object.keys(policy.document[`${by}s`]) : [];
  const offered = [
    ...suggested.map(({ name }) => name),
    ...declared.filter((name) => foldName(name).includes(foldName(typed))),
  ];
  const live_sessions = await countSessions(
    names ? Prisma.sql`${names} && ${wanted}::text[]` : Prisma.sql`true`,
  );
  const open_calls = by && !value ? 0 : await countOpenCalls(at, { scope, among: readableSql(actor) });
  // An observed session's `*` reaches any tool, however it is spelt.
  const isInUse = open_calls > 0 || (live_sessions > 0 && wanted.some((name) => name !== "*"));
  return {
    live_sessions,
    open_calls,
    suggestions: [...new Set(offered)].slice(0, SUGGESTIONS),
    name: isNamed && isInUse ? value : meant,
  };
}
