import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { ToolSet } from "@/lib/core/policy/tool-patterns";
import type { Unreached } from "@/lib/core/schema/simulation";
import type { Runtime } from "@/lib/server/store/runtime";

/** A session keeps the tools that it was opened with, so those running now lack what a draft newly gives their agent. */
export async function unreachedSessions(
  runtime: Runtime,
  current: CompiledPolicy,
  proposed: CompiledPolicy,
): Promise<Unreached[]> {
  const unreached: Unreached[] = [];
  for (const agent of Object.keys(proposed.document.agents)) {
    const had = new ToolSet(current.offeredTo(agent));
    const gained = [...proposed.offeredTo(agent)].filter((tool) => !had.has(tool));
    if (gained.length === 0) continue;
    const running = await runtime.db.prisma.session.groupBy({
      by: ["tools"],
      where: { agent, endedAt: null, expiresAt: { gt: new Date() } },
      _count: true,
    });
    const lacking = new Set<string>();
    let sessions = 0;
    for (const { tools, _count } of running) {
      const own = new ToolSet(tools ?? []);
      const missing = gained.filter((tool) => !own.has(tool));
      for (const tool of missing) lacking.add(tool);
      if (missing.length > 0) sessions += _count;
    }
    if (sessions > 0) unreached.push({ agent, tools: [...lacking], sessions });
  }
  return unreached;
}
