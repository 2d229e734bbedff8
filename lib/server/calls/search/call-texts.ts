import { maskRemark } from "@/lib/core/dlp/mask-source";
import { scalarText } from "@/lib/core/json/exact-json";
import type { Principal } from "@/lib/core/schema/session";
import { searchText } from "@/lib/core/search/words";
import type { Call } from "@/lib/server/db/generated/client";
import { giveWay } from "@/lib/server/store/give-way";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskIntents } from "@/lib/server/tasks/mask-sources";
import { lacksMasking, shownCall } from "../masking";
import { recordOf } from "../record";

type Row = Pick<Call, "id" | "rootId" | "agent" | "tool" | "decision" | "argsJson" | "recordJson">;

function valuesIn(value: unknown, found: string[] = []): string[] {
  if (typeof value !== "object") found.push(scalarText(value));
  else for (const inner of Object.values(value ?? {})) valuesIn(inner, found);
  return found;
}

async function shownRows(runtime: Runtime, ids: string[]): Promise<Row[]> {
  const { pool, prisma } = runtime.db;
  const { rows } = await pool.query<Row>(
    `SELECT call.* FROM unnest($1::uuid[]) AS given(id), LATERAL (
       SELECT id, root_id AS "rootId", agent, tool, decision, args_json AS "argsJson", record_json AS "recordJson"
       FROM calls WHERE id = given.id OFFSET 0) AS call`,
    [ids],
  );
  for (const [index, row] of rows.entries()) {
    if (lacksMasking(row))
      rows[index] = await shownCall(runtime, await prisma.call.findUniqueOrThrow({ where: { id: row.id } }));
  }
  return rows;
}

/** What search may match in each call: only what is shown, since finding a call by what is masked would confirm a guess. */
export async function textsOf(runtime: Runtime, ids: string[]): Promise<Map<string, string>> {
  const calls = await shownRows(runtime, ids);
  const records = calls.map(recordOf);
  const intents = await maskIntents(
    runtime,
    records.map(({ intent }) => intent),
  );
  const roots = await runtime.db.prisma.session.findMany({
    where: { id: { in: [...new Set(calls.map(({ rootId }) => rootId))] } },
    select: { id: true, principalJson: true },
  });
  const principals = new Map(roots.map((root) => [root.id, JSON.parse(root.principalJson) as Principal]));
  const texts = new Map<string, string>();
  for (const [index, { id, rootId, tool, agent, argsJson }] of calls.entries()) {
    const { rationale, destinations = [] } = records[index] ?? {};
    const principal = principals.get(rootId);
    const shown = [
      [tool, agent, principal?.id ?? null, principal?.email ?? null, intents[index]],
      rationale ? maskRemark(rationale) : null,
      destinations.map(({ value }) => value),
      JSON.parse(argsJson),
    ];
    texts.set(id, searchText(valuesIn(shown)));
    await giveWay(argsJson.length);
  }
  return texts;
}
