import { AppError } from "@/lib/core/errors";
import { LIMITS } from "@/lib/core/limits";
import { tooManyParts } from "@/lib/server/sessions/stage-parts";

/** A shorter body cannot hold enough values to be slow. */
const WORTH_COUNTING = 32 * 1024;
const PART_LISTS = new Set(["parts", "provenance"]);

/** Validation visits every value and keeps an error for each bad one, so a flood of them is refused before it. */
export function checkCounts(body: unknown, characters: number, most: number): void {
  if (characters < WORTH_COUNTING) return;
  let count = 0;
  const visit = (value: unknown, depth: number): void => {
    if (typeof value !== "object" || value === null) return;
    const members = Array.isArray(value) ? value : Object.keys(value);
    count += members.length;
    if (count > most)
      throw new AppError("too_large", `Apart from \`args\`, this request may hold at most ${most} values.`);
    if (Array.isArray(value)) {
      for (const item of value) visit(item, depth + 1);
      return;
    }
    for (const [key, member] of Object.entries(value)) {
      const isPartList = depth === 0 && PART_LISTS.has(key) && Array.isArray(member);
      if (isPartList && member.length > LIMITS.sessionParts) throw tooManyParts();
      if (depth > 0 || key !== "args") visit(member, depth + 1);
    }
  };
  visit(body, 0);
}
