import type { CallNames } from "@/lib/core/schema/call";
import type { PersonActor } from "@/lib/server/actors/actor";
import { Prisma } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { shownCall } from "./masking";
import { confined, ownRowsSql } from "./need-to-know";

/** An agent can make up names of tools without end. */
const MOST_TOOLS = 2000;
/** More calls than arrive between two roll-ups of the figures. */
const NOT_ROLLED_UP = 5000;

interface Names {
  agents: string[];
  tools: string[];
  /** A call for each tool that the policy does not name, whose name may have to be masked. */
  unknown: string[];
  observed: boolean;
}

/** It steps through the index from one tool to the next. */
const OF_ALL = Prisma.sql`
  WITH RECURSIVE used AS (
    (SELECT tool, id, effect FROM calls ORDER BY tool, id LIMIT 1)
    UNION ALL
    SELECT next.* FROM used, LATERAL (SELECT tool, id, effect FROM calls WHERE tool > used.tool ORDER BY tool, id LIMIT 1) AS next
  ), some_used AS (SELECT * FROM used LIMIT ${MOST_TOOLS})
  SELECT ARRAY(SELECT tool FROM some_used WHERE effect IS NOT NULL) AS tools,
    ARRAY(SELECT id::text FROM some_used WHERE effect IS NULL) AS unknown,
    ARRAY(SELECT agent FROM stat_totals WHERE agent <> ''
      UNION (SELECT agent FROM calls ORDER BY id DESC LIMIT ${NOT_ROLLED_UP})) AS agents,
    (SELECT id FROM calls WHERE would IS NOT NULL ORDER BY id LIMIT 1) IS NOT NULL AS observed`;

/** Their calls were held, so the policy named each tool. */
function ofOwn(person: PersonActor): Prisma.Sql {
  return Prisma.sql`
    WITH used AS (
      SELECT DISTINCT call.* FROM call_readers own, LATERAL (SELECT agent, tool FROM calls WHERE id = own.call_id OFFSET 0) AS call
      WHERE ${ownRowsSql(person)})
    SELECT ARRAY(SELECT DISTINCT tool FROM used) AS tools, '{}'::text[] AS unknown,
      ARRAY(SELECT DISTINCT agent FROM used) AS agents, false AS observed`;
}

/** The agents and tools of all the calls that this person may read. */
export async function callNames(runtime: Runtime, actor: PersonActor): Promise<CallNames> {
  const { prisma } = runtime.db;
  const [{ agents, tools, unknown, observed }] = await prisma.$queryRaw<[Names]>(
    confined(actor) ? ofOwn(actor) : OF_ALL,
  );
  for (const id of unknown)
    tools.push((await shownCall(runtime, await prisma.call.findUniqueOrThrow({ where: { id } }))).tool);
  return { agents: agents.sort(), tools: [...new Set(tools)].sort(), observed };
}
