import { MASK } from "@/lib/core/dlp/mask";
import { findValue } from "@/lib/core/egress/allowlist";
import { exactEntry } from "@/lib/core/egress/entry";
import type { UnlistedDestination } from "@/lib/core/schema/egress";
import { Risk } from "@/lib/core/schema/trace";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { lacksMasking, shownCall } from "./masking";
import { recordOf } from "./record";

const CALLS_SEARCHED = 5000;
const CALLS_READ = 200;
const DESTINATIONS_PER_CALL = 10;
const MOST_DESTINATIONS = 50;

type Row = Pick<CallRow, "id" | "agent" | "tool" | "decision" | "riskRank" | "recordJson" | "createdAt">;

/** Where recent calls were refused or held for going, and which is still not listed. Newest first. */
export async function unlistedDestinations(runtime: Runtime): Promise<UnlistedDestination[]> {
  const { allowlist, agents } = (await runtime.control.fresh()).policy;
  const rows = await runtime.db.prisma.$queryRaw<Row[]>`
    SELECT id, agent, tool, decision, risk_rank AS "riskRank", record_json AS "recordJson", created_at AS "createdAt"
    FROM (
      SELECT id, agent, tool, decision, risk_rank, record_json, created_at
      FROM calls ORDER BY id DESC LIMIT ${CALLS_SEARCHED}
    ) recent
    WHERE decision IN ('DENY_EGRESS', 'REQUIRE_HUMAN_APPROVAL') AND record_json LIKE '%"unlisted_destination"%'
    ORDER BY id DESC LIMIT ${CALLS_READ}`;
  const now = new Date();
  const found = new Map<string, { rank: number; ids: Set<string>; item: UnlistedDestination }>();
  for (const row of rows) {
    const { id, agent, tool, decision, riskRank: rank, createdAt } = row;
    if (!agents.has(agent)) continue;
    const shown = lacksMasking(row)
      ? await shownCall(runtime, await runtime.db.prisma.call.findUniqueOrThrow({ where: { id } }))
      : row;
    const call = { id, tool, risk: Risk.options[rank], refused: decision === "DENY_EGRESS" };
    const unlisted = recordOf(shown).destinations.filter(({ listed, guessed }) => !listed && !guessed);
    for (const destination of unlisted.slice(0, DESTINATIONS_PER_CALL)) {
      const entry = exactEntry(destination.kind, destination.value, agent);
      if (!entry || entry.match.includes(MASK) || findValue(allowlist, destination, { agent, tool, now }))
        continue;
      const key = JSON.stringify(entry);
      const item = { entry, call, calls: 0, last_at: createdAt.toISOString() };
      const seen = found.get(key) ?? { rank, ids: new Set(), item };
      seen.item.calls = seen.ids.add(id).size;
      if (rank > seen.rank) [seen.rank, seen.item.call] = [rank, call];
      found.set(key, seen);
    }
  }
  return [...found.values()].slice(0, MOST_DESTINATIONS).map(({ item }) => item);
}
