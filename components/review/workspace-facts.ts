// The hook and the sandbox's supervisor state, for rules to read, much that only repeats the arguments.
import type { Call } from "@/lib/core/schema/call";
import type { Json, JsonObject } from "@/lib/core/schema/common";

/** A sentence, which ends in a path. */
export interface Finding {
  words: string;
  path: string;
  isAlarming: boolean;
}

const ROUTINE = ["sandboxed", "workspace", "paths", "commands", "run", "words"];

export function objectIn(value: Json | undefined): JsonObject | undefined {
  return value && typeof value === "object" && !Array.isArray(value) ? value : undefined;
}

function pathFinding(
  { real, inside, runs_later }: JsonObject,
  { args, facts }: Pick<Call, "args" | "facts">,
): Finding[] {
  if (typeof real !== "string") return [];
  if (runs_later) return [{ words: "Programs outside will later run or obey", path: real, isAlarming: true }];
  if (inside === false) return [{ words: "Outside the workspace:", path: real, isAlarming: true }];
  const isAsWritten = facts?.commands !== undefined || Object.values(args).includes(real);
  return isAsWritten ? [] : [{ words: "The real path is", path: real, isAlarming: false }];
}

/** What a reviewer should know of the routine facts, and all the others. Undefined for any other application's facts. */
export function readWorkspaceFacts(
  call: Pick<Call, "args" | "facts">,
): { findings: Finding[]; others: JsonObject } | undefined {
  const { facts = {} } = call;
  const isHook = typeof facts.sandboxed === "boolean" && Array.isArray(facts.paths);
  if (!isHook && typeof objectIn(facts.run)?.workspace !== "string") return undefined;
  const paths = Array.isArray(facts.paths) ? facts.paths : [];
  const found = paths.flatMap((path) => pathFinding(objectIn(path) ?? {}, call));
  const findings = [...new Map(found.map((finding) => [finding.path, finding])).values()];
  findings.sort((first, second) => Number(second.isAlarming) - Number(first.isAlarming));
  if (isHook) {
    const words = facts.sandboxed ? "In the sandbox, with the workspace" : "Without a sandbox, in";
    findings.unshift({ words, path: String(facts.workspace ?? ""), isAlarming: false });
  }
  return {
    findings,
    others: Object.fromEntries(Object.entries(facts).filter(([key]) => !ROUTINE.includes(key))),
  };
}
