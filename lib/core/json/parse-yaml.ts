import { type Document, LineCounter, parseDocument, visit } from "yaml";
import { AppError, type ErrorCode } from "@/lib/core/errors";
import { keepsItsDigits } from "./exact-number";
import { parseStrictJson } from "./parse-strict";

/** A fault at one position in the text. */
export class YamlError extends AppError {
  constructor(
    code: ErrorCode,
    readonly problem: string,
    readonly position: { line: number; col: number },
  ) {
    super(code, `${problem} at line ${position.line}, column ${position.col}`);
  }
}

function refuseWhatJsonLacks(document: Document, lines: LineCounter): void {
  visit(document, {
    Scalar(_key, { value, source = "", range }) {
      if (typeof value !== "number") return;
      if (Number.isFinite(value) && (Number.isSafeInteger(value) || keepsItsDigits(source))) return;
      const position = lines.linePos(range?.[0] ?? 0);
      throw new YamlError("invalid_request", "A double cannot hold the digits of the number", position);
    },
    Alias(_key, { source, range }, ancestors) {
      if (ancestors.some((node) => "anchor" in node && node.anchor === source)) {
        throw new YamlError(
          "malformed",
          "An alias makes a value hold itself",
          lines.linePos(range?.[0] ?? 0),
        );
      }
    },
  });
}

/** A policy is stored as JSON, so YAML is held to the same limits: what is checked is what is stored. */
export function parseYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { merge: true, logLevel: "error", lineCounter, prettyErrors: false });
  const [fault] = document.errors;
  if (fault)
    throw new YamlError("malformed", `Not valid YAML: ${fault.message}`, lineCounter.linePos(fault.pos[0]));
  if (!document.contents) throw new AppError("malformed", "The YAML document is empty.");
  refuseWhatJsonLacks(document, lineCounter);
  let json: string;
  try {
    json = JSON.stringify(document.toJS());
  } catch (error) {
    throw new AppError("malformed", `Not valid YAML: ${(error as Error).message}`);
  }
  return parseStrictJson(json);
}
