import { fieldsOfValue } from "@/lib/core/policy/fields";
import { namesTool } from "@/lib/core/policy/tool-patterns";
import type { KnownField } from "@/lib/core/schema/simulation";
import type { Runtime } from "@/lib/server/store/runtime";
import { shownCalls } from "./masking";
import { factsOf } from "./record";

const RECENT_CALLS = 5000;
const SAMPLES = 50;
const LARGEST_SAMPLE_BYTES = 32_768;
const MOST_FIELDS = 300;

/** The facts and arguments that recent calls to these tools had, without their values. */
export async function recentFields(runtime: Runtime, tools: string[] | undefined): Promise<KnownField[]> {
  const { prisma } = runtime.db;
  const recent = await prisma.$queryRaw<{ id: string; tool: string; bytes: number }[]>`
    SELECT id, tool, octet_length(args_json) AS bytes FROM calls
    WHERE erased IS NULL ORDER BY id DESC LIMIT ${RECENT_CALLS}`;
  const ids = recent
    .values()
    .filter(({ tool, bytes }) => bytes <= LARGEST_SAMPLE_BYTES && (!tools || namesTool(tools, tool)))
    .take(SAMPLES)
    .map(({ id }) => id)
    .toArray();
  const calls = await shownCalls(
    runtime,
    await prisma.call.findMany({ where: { id: { in: ids } }, omit: { analysisJson: true } }),
  );
  // Facts come first, so that an agent cannot crowd them out with arguments of its own making.
  const seen = [
    ...calls.flatMap((call) => fieldsOfValue("facts", factsOf(call) ?? {}).slice(0, MOST_FIELDS)),
    ...calls.flatMap((call) => fieldsOfValue("args", JSON.parse(call.argsJson)).slice(0, MOST_FIELDS)),
  ];
  return Map.groupBy(seen, ({ source, keys }) => JSON.stringify([source, keys]))
    .values()
    .take(MOST_FIELDS)
    .flatMap((same) => {
      const [type, ...others] = new Set(same.flatMap((field) => field.type ?? []));
      return same.slice(0, 1).map((field) => ({ ...field, type: others.length === 0 ? type : undefined }));
    })
    .toArray();
}
