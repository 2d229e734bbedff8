import type { PreparedPart } from "@/lib/core/provenance/prepare-part";
import { indexesOf, indexing, isQuickToIndex } from "@/lib/core/provenance/text-index";
import type { WarmUp } from "@/lib/core/provenance/warm-up";
import { type ClassifiedParts, classifyParts, LEVELS } from "./classify-parts";
import { valuesOf } from "./distinctive-values";

/** What a scan for text copied from these parts would first have to do, if that is more than a moment's work. */
export function warmUpForScan(parts: readonly PreparedPart[]): WarmUp | undefined {
  const classified = classifyParts(parts);
  return !classified || Object.values(classified).every(isQuickToIndex) ? undefined : warmUp(classified);
}

function* warmUp(classified: ClassifiedParts): WarmUp {
  for (const list of Object.values(classified)) yield* indexing(list);
  for (const index of LEVELS.flatMap((level) => indexesOf(classified[level]))) {
    valuesOf(index);
    yield;
  }
}
