import { createHash } from "node:crypto";
import { expiryOf } from "@/lib/core/egress/entry";
import { COLUMNS } from "@/lib/core/egress/list/spreadsheet";
import { openMailWarning } from "@/lib/core/egress/open-mail";
import type { AllowlistPage, AllowlistQuery } from "@/lib/core/schema/egress";
import type { EgressEntry } from "@/lib/core/schema/policy";
import type { Runtime } from "@/lib/server/store/runtime";
import { lastUses } from "./entry-uses";

export function entryId(entry: EgressEntry): string {
  const fields = JSON.stringify(COLUMNS.map((column) => entry[column]));
  return createHash("sha256").update(fields).digest("hex").slice(0, 32);
}

export async function listAllowlist(
  runtime: Runtime,
  { q, cursor, limit }: AllowlistQuery,
): Promise<AllowlistPage> {
  const { document, unlisted, agents, tools } = (await runtime.control.fresh()).policy;
  const wanted = q?.toLowerCase() ?? "";
  const found = (document.egress?.allow ?? []).filter((entry) =>
    COLUMNS.some((column) => entry[column]?.toLowerCase().includes(wanted)),
  );
  const page = found.slice(cursor, cursor + limit);
  const uses = await lastUses(runtime.db.prisma, page);
  return {
    data: page.map((entry, index) => ({
      id: entryId(entry),
      entry,
      expired: expiryOf(entry) <= Date.now(),
      warning: openMailWarning(entry),
      last_used_at: uses[index]?.toISOString() ?? null,
    })),
    next_cursor: cursor + limit < found.length ? String(cursor + limit) : null,
    total: found.length,
    unlisted,
    agents: [...agents.keys()],
    tools: [...tools.keys()],
  };
}
