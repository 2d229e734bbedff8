import type { Masking } from "@/lib/core/dlp/mask-source";
import type { CallContext } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Part } from "@/lib/core/schema/part";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskSources } from "@/lib/server/tasks/mask-sources";
import { readableAmong } from "./need-to-know";

/** A session may hold thousands of results, so larger arguments are not even read. */
const ARGS_BYTES = 4096;
const MOST_ARGUMENTS = 3;
const VALUE_LENGTH = 200;

/** Those that tell one call of a tool from another: ids, names and queries, and not flags or bodies. */
function tellingArguments(args: JsonObject): JsonObject {
  const telling = Object.entries(args).filter(
    ([, value]) =>
      typeof value === "number" ||
      (typeof value === "string" && value !== "" && value.length <= VALUE_LENGTH && !value.includes("\n")),
  );
  return Object.fromEntries(telling.slice(0, MOST_ARGUMENTS));
}

/** A source is shown without the call that it is the result of, unless the person may read that call too. */
export async function withoutSiblings(tx: Tx, actor: PersonActor, parts: Part[]): Promise<Part[]> {
  const readable = await readableAmong(tx, actor, [...new Set(parts.flatMap((part) => part.call_id ?? []))]);
  return parts.map((part) =>
    !part.call_id || readable.has(part.call_id)
      ? part
      : { ...part, call_id: undefined, call_args: undefined },
  );
}

/** The calls of this family that these parts are the results of. A refused call has no result. */
export async function sourceCalls(
  runtime: Runtime,
  rootId: string,
  parts: Part[],
  masking: Masking,
): Promise<CallContext["source_calls"]> {
  const ids = [...new Set(parts.flatMap((part) => part.call_id ?? []))];
  if (ids.length === 0) return [];
  const rows = await runtime.db.prisma.$queryRaw<{ id: string; tool: string; argsJson: string }[]>`
    SELECT id, tool, CASE WHEN octet_length(args_json) <= ${ARGS_BYTES} THEN args_json ELSE '{}' END AS "argsJson"
    FROM calls
    WHERE id = ANY(${ids}::uuid[]) AND root_id = ${rootId}::uuid AND decision IN ('ALLOW', 'REQUIRE_HUMAN_APPROVAL')`;
  const calls = rows.map(({ id, tool, argsJson }) => ({
    call_id: id,
    content: tool,
    call_args: tellingArguments(JSON.parse(argsJson)),
  }));
  const shown = await maskSources(runtime, calls, masking);
  return shown.map(({ call_id, content, call_args }) => ({ id: call_id, tool: content, args: call_args }));
}
