// Ways to type a pattern that RE2 accepts, and that then miss what was meant.
import { pointerTo } from "@/lib/core/json/parse-with";
import type { Policy } from "@/lib/core/schema/policy";
import type { PolicyRemark } from "@/lib/core/schema/simulation";

interface Slip {
  cause: string;
  /** How to write it if it was meant. */
  otherwise: string;
  mend: (pattern: string) => string;
  /** Set if the pattern still protects something, so that it is warned of and not refused. */
  isPartial?: true;
}

/** Anchors within a group, as in `(^|\s)`, are meant, and so are those that the flag `m` ties to a line. */
function withoutAnchors(pattern: string): string {
  const [flags = ""] = /^\(\?[a-zU]+\)/.exec(pattern) ?? [];
  if (flags.includes("m")) return pattern;
  const tokens =
    pattern
      .slice(flags.length)
      .match(/\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|(?!\[:\w+:\])[^\]\\])*\]|./gs) ?? [];
  let depth = 0;
  const kept = tokens.filter((token, index) => {
    depth += Number(token === "(") - Number(token === ")");
    const outside = token === "^" ? tokens[index - 1] : token === "$" ? tokens[index + 1] : token;
    return depth > 0 || !"^$".includes(token) || (outside ?? "|") !== "|";
  });
  return kept.length > 0 ? flags + kept.join("") : pattern;
}

const SLIPS: Slip[] = [
  {
    cause: "A space or an invisible character at its start or end would have to be in the data too",
    otherwise: "[ ] for a space that is meant",
    mend: (pattern) => pattern.replace(/^[\s\p{Cf}]+|(?<![\\\s\p{Cf}])[\s\p{Cf}]+$/gu, ""),
  },
  {
    cause: "The quotes around it would have to be in the data too",
    otherwise: "a quote that is meant in [ ]",
    mend: (pattern) => pattern.replace(/^(["'`])([^"'`]*[\\[][^"'`]*)\1$/, "$2"),
  },
  {
    cause: "The slashes around it, and any flags, would have to be in the data too",
    otherwise: "\\/ for a first slash that is meant",
    mend: (pattern) =>
      pattern.replace(
        /^\/((?:\\.|\[[^\]\\]*\]|[^/\\])+)\/([gimsuy]{0,6})$/,
        (_, body: string, flags: string) => {
          const kept = [...new Set(flags.replace(/[guy]/g, ""))].join("");
          return kept ? `(?${kept})${body}` : body;
        },
      ),
  },
  {
    cause: "A doubled backslash looks for a backslash in the data",
    otherwise: "[\\\\] for a backslash that is meant",
    mend: (pattern) =>
      /(?<!\\)\\\\[dws][{+*]/.test(pattern) && !/(?<!\\)\\(?!\\)/.test(pattern)
        ? pattern.replaceAll("\\\\", "\\")
        : pattern,
  },
  {
    cause: "With ^ or $ it is not found in the middle of a text",
    otherwise: "\\A and \\z for the start and end of a whole value",
    mend: withoutAnchors,
    isPartial: true,
  },
];

/** The pattern as it was most likely meant. */
export function mendPattern(pattern: string): string {
  return SLIPS.reduce((text, { mend }) => mend(text), pattern);
}

function slipIn(pattern: string): Slip | undefined {
  return SLIPS.find(({ mend }) => mend(pattern) !== pattern);
}

export function describeSlip(pattern: string): string | undefined {
  const slip = slipIn(pattern);
  if (!slip) return undefined;
  const mended = mendPattern(pattern);
  return mended ? `${slip.cause}. Write ${mended} instead, or ${slip.otherwise}` : "It holds only spaces";
}

/** A slip that the policy in force already has is only a warning, so that it stands in the way of no other change. */
export function findPatternSlips(
  policy: Policy,
  inForce?: Policy,
): Record<"problems" | "warnings", PolicyRemark[]> {
  const saved = new Set(inForce?.data?.patterns?.map(({ pattern }) => pattern));
  const found: Record<"problems" | "warnings", PolicyRemark[]> = { problems: [], warnings: [] };
  for (const [index, { pattern }] of (policy.data?.patterns ?? []).entries()) {
    const message = describeSlip(pattern);
    const path = pointerTo(["data", "patterns", index, "pattern"]);
    const isLetThrough = saved.has(pattern) || slipIn(pattern)?.isPartial;
    if (message) found[isLetThrough ? "warnings" : "problems"].push({ path, message });
  }
  return found;
}
