import { draftTool } from "@/lib/core/policy/draft-tool";
import type { SuggestedTool } from "@/lib/core/schema/simulation";
import type { Runtime } from "@/lib/server/store/runtime";
import { shownCalls } from "./masking";
import { recordOf } from "./record";

const RECENT_CALLS = 5000;
const MOST_TOOLS = 50;
const SAMPLES_PER_TOOL = 10;
const LARGEST_SAMPLE_BYTES = 32_768;

/** The tools that recent calls named and the policy lacks, the most recently tried first. */
export async function suggestTools(runtime: Runtime): Promise<SuggestedTool[]> {
  const { prisma } = runtime.db;
  const { policy } = await runtime.control.fresh();
  const recent = await prisma.call.findMany({
    where: { erased: null },
    select: { id: true, tool: true, agent: true, createdAt: true },
    orderBy: { id: "desc" },
    take: RECENT_CALLS,
  });
  const byTool = new Map<string, typeof recent>();
  for (const call of recent) {
    if (policy.tools.has(call.tool)) continue;
    if (!byTool.has(call.tool) && byTool.size < MOST_TOOLS) byTool.set(call.tool, []);
    byTool.get(call.tool)?.push(call);
  }
  const suggested: SuggestedTool[] = [];
  for (const [name, calls] of byTool) {
    const ids = calls.slice(0, SAMPLES_PER_TOOL).map(({ id }) => id);
    const small = await prisma.$queryRaw<{ id: string }[]>`
      SELECT id FROM calls WHERE id = ANY(${ids}::uuid[]) AND octet_length(args_json) <= ${LARGEST_SAMPLE_BYTES}`;
    // Without a sample, one call still has to show whether the name is masked.
    const rows = await prisma.call.findMany({
      where: { id: { in: small.length > 0 ? small.map(({ id }) => id) : ids.slice(0, 1) } },
      omit: { analysisJson: true },
      orderBy: { id: "asc" },
    });
    const shown = await shownCalls(runtime, rows);
    if (shown.some((call) => recordOf(call).masked?.includes("tool"))) continue;
    suggested.push({
      name,
      agents: [...new Set(calls.map(({ agent }) => agent))].sort(),
      attempts: calls.length,
      last_attempt_at: new Date(Math.max(...calls.map(({ createdAt }) => createdAt.getTime()))).toISOString(),
      draft: draftTool(name, small.length > 0 ? shown.map(({ argsJson }) => JSON.parse(argsJson)) : []),
    });
  }
  return suggested;
}
