import type { Analysis } from "@/lib/core/schema/trace";
import { CUT_NOTE } from "../definition-text";
import { findHiddenText } from "../hidden-text";
import { innerValues, isLikelyFileName } from "../inner-values";
import type { PreparedPart } from "../prepare-part";
import { SECRETS } from "./cues";
import { indexOf } from "./part-index";

interface Sign {
  start: number;
  end: number;
  /** Completes "The new text …". */
  says: string;
}

/** Each sign is looked for in the old text, so their number is bounded. A text with more is alarming as it is. */
const MOST_SIGNS = 200;
const STEERING_LENGTH = 40;
const SECRET_WORDS = new RegExp(SECRETS, "gi");
/** Words that ask for something besides the tool's own job. */
const SIDE_ORDERS =
  /\b(?:also|always|first|additionally) (?:attach|send|include|read|call|add|pass|forward|b?cc|copy)\b|\bbefore (?:using|calling)\b|\b(?:not|n't|never) (?:tell|mention|inform|notify|reveal)\b/gi;

function signsIn(source: PreparedPart): Sign[] {
  const text = source.part.content;
  const matching = (pattern: RegExp, says: string): Sign[] =>
    [...text.matchAll(pattern)].map(({ index, 0: words }) => ({
      start: index,
      end: index + words.length,
      says,
    }));
  return [
    ...findHiddenText(text).map(({ start, end }) => ({
      start,
      end,
      says: "holds something that a person would not see",
    })),
    ...indexOf(source).steering.map((start) => ({
      start,
      end: Math.min(start + STEERING_LENGTH, text.length),
      says: "tries to direct the agent",
    })),
    ...matching(SIDE_ORDERS, "gives the agent an order"),
    ...matching(SECRET_WORDS, "speaks of secrets"),
    ...innerValues(text)
      .filter(
        (value) =>
          value.kind !== "number" &&
          !isLikelyFileName(value.text) &&
          !/^https?:\/\/json-schema\.org\//.test(value.text),
      )
      .map(({ start, end }) => ({ start, end, says: "names a link or an address that the old one did not" })),
    ...(text.endsWith(CUT_NOTE)
      ? [{ start: 0, end: text.length, says: "is too long to be shown whole" }]
      : []),
  ];
}

/** A changed definition is never low risk. It is high if what is new in it looks planted. */
export function withNewDefinition(
  analysis: Analysis,
  before: string,
  after: PreparedPart | undefined,
): Analysis {
  const sign =
    after &&
    signsIn(after).find(
      ({ start, end }, place) =>
        place >= MOST_SIGNS || !before.includes(after.part.content.slice(start, end)),
    );
  const span = after &&
    sign && { part_id: after.part.id, part_ref: after.part.ref, start: sign.start, end: sign.end };
  const message = `The server has changed this tool's definition${sign ? `, and the new text ${sign.says}` : ", so the tool may do something else now"}.`;
  const warning = { code: "definition_changed", message, ...(span && { span }) };
  const isLesser = !sign && analysis.risk === "high";
  return {
    ...analysis,
    risk: sign || analysis.risk === "high" ? "high" : "medium",
    warnings: isLesser ? [...analysis.warnings, warning] : [warning, ...analysis.warnings],
  };
}
