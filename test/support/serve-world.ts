import { afterAll } from "vitest";
import { completeIndex } from "@/lib/server/calls/search/index-calls";
import { startServer } from "./server";
import { createWorld, POLICY } from "./world";

/** The sample policy with these tools added or replaced, all of them given to its agent. */
export function policyWith(extraTools: object = {}) {
  const tools = { ...POLICY.tools, ...extraTools };
  return { ...POLICY, tools, agents: { "support-bot": { tools: Object.keys(tools) } } };
}

/** One server for a test file. Await it at the top level. */
export async function serveWorld(
  policy: { tools: object; agents: object } = POLICY,
  settings: Record<string, string> = {},
) {
  const server = await startServer(settings);
  afterAll(() => server.stop());
  const { pool } = server.runtime.db;

  /** Every row of every table, as text, but for what jobs write at their own pace: seals, roll-ups, search's blocks, waits, last uses of keys. */
  const dump = async () => {
    await completeIndex(server.runtime);
    const { rows } = await pool.query(
      "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'audit_seals'",
    );
    const tables: Record<string, string[]> = {};
    for (const { tablename } of rows) {
      if (/^(stat_|search_|call_waits$)/.test(tablename)) continue;
      const row = tablename === "api_keys" ? "to_jsonb(t) - 'last_used_at'" : "to_jsonb(t)";
      const table = await pool.query(`SELECT (${row})::text AS row FROM "${tablename}" t ORDER BY 1`);
      tables[tablename] = table.rows.map(({ row }) => row);
    }
    return tables;
  };
  return { server, world: await createWorld(server.admin, policy), dump };
}
