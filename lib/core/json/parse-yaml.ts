import { type Document, LineCounter, parseDocument, visit } from "yaml";
import { AppError } from "@/lib/core/errors";
import { keepsItsDigits } from "./exact-number";
import { parseStrictJson } from "./parse-strict";

function malformed(error: Error): AppError {
  return new AppError("malformed", `Not valid YAML: ${error.message.split(":\n")[0]}`);
}

function refuseWhatJsonLacks(document: Document, lines: LineCounter): void {
  const place = (range?: number[] | null): string => `at line ${lines.linePos(range?.[0] ?? 0).line}`;
  visit(document, {
    Scalar(_key, { value, source = "", range }) {
      if (typeof value !== "number") return;
      if (Number.isFinite(value) && (Number.isSafeInteger(value) || keepsItsDigits(source))) return;
      throw new AppError("invalid_request", `A double cannot hold the digits of the number ${place(range)}.`);
    },
    Alias(_key, { source, range }, ancestors) {
      if (ancestors.some((node) => "anchor" in node && node.anchor === source)) {
        throw new AppError("malformed", `The alias ${place(range)} makes a value hold itself.`);
      }
    },
  });
}

/** A policy is stored as JSON, so YAML is held to the same limits: what is checked is what is stored. */
export function parseYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { merge: true, logLevel: "error", lineCounter });
  if (document.errors[0]) throw malformed(document.errors[0]);
  if (!document.contents) throw new AppError("malformed", "The YAML document is empty.");
  refuseWhatJsonLacks(document, lineCounter);
  let json: string;
  try {
    json = JSON.stringify(document.toJS());
  } catch (error) {
    throw malformed(error as Error);
  }
  return parseStrictJson(json);
}
