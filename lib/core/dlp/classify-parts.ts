import { type PreparedPart, preparePart } from "@/lib/core/provenance/prepare-part";

export const LEVELS = ["restricted", "confidential"] as const;
export type Level = (typeof LEVELS)[number];

/** `open` is what may leave although a classified part says it too. */
export type ClassifiedParts = Record<Level | "open", PreparedPart[]>;

const copies = new WeakMap<PreparedPart, PreparedPart>();

/** Read decoded whatever its authority, and indexed apart from the tracer's parts. */
function copyOf(prepared: PreparedPart): PreparedPart {
  const copy = copies.get(prepared) ?? preparePart({ ...prepared.part, trusted: false });
  copies.set(prepared, copy);
  return copy;
}

/** Only the host can say so: else an agent would free a secret by adding it again as a public part. */
function isOpen({ part }: PreparedPart): boolean {
  const isIntent = part.turn !== undefined && part.trusted;
  return part.supplied_by === "host" && (isIntent || part.classification === "public");
}

export function isClassified({ part }: PreparedPart): boolean {
  return part.classification === "restricted" || part.classification === "confidential";
}

/** A part has the highest classification among itself and all that it derives from. Undefined if none is classified. */
export function classifyParts(parts: readonly PreparedPart[]): ClassifiedParts | undefined {
  if (!parts.some(isClassified)) return undefined;
  const heirs = new Map<string, PreparedPart[]>();
  for (const prepared of parts) {
    for (const id of prepared.part.derived_from ?? []) {
      if (!heirs.get(id)?.push(prepared)) heirs.set(id, [prepared]);
    }
  }
  const levels = new Map<PreparedPart, Level>();
  for (const level of LEVELS) {
    const queue = parts.filter(({ part }) => part.classification === level);
    for (const prepared of queue) {
      if (levels.has(prepared)) continue;
      levels.set(prepared, level);
      for (const heir of heirs.get(prepared.part.id) ?? []) queue.push(heir);
      heirs.delete(prepared.part.id);
    }
  }
  const classified: ClassifiedParts = { restricted: [], confidential: [], open: [] };
  for (const prepared of parts) {
    const kind = levels.get(prepared) ?? (isOpen(prepared) ? "open" : undefined);
    if (kind) classified[kind].push(copyOf(prepared));
  }
  return classified;
}
