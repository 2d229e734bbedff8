import { readFile, writeFile } from "node:fs/promises";
import type { z } from "zod";
import { type AppError, isAppError } from "@/lib/core/errors";
import { positionsIn } from "@/lib/core/json/locate-in-yaml";
import { parseWith } from "@/lib/core/json/parse-with";
import { parseYaml, YamlError } from "@/lib/core/json/parse-yaml";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import { checkPolicy } from "@/lib/core/policy/check-policy";
import { Policy } from "@/lib/core/schema/policy";
import type { PolicyRemark } from "@/lib/core/schema/simulation";
import { fileProblem } from "@/lib/shared/file-problem";
import { CommandError, EXIT } from "@/lib/shared/terminal";

/** `errors` and `warnings` are lines of the form `file:line:column: message`. */
export interface Inspection {
  /** Absent if there are errors. */
  policy?: Policy;
  errors: string[];
  warnings: string[];
}

function fileFailure(doing: "read" | "write", file: string): (error: Error) => never {
  return (error) => {
    throw new CommandError(fileProblem(doing, file, error), EXIT.unavailable);
  };
}

export async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch(fileFailure("read", file));
  if (bytes.length > LIMITS.requestBytes) {
    throw new CommandError(
      `${file}: The file may take at most ${mebibytes(LIMITS.requestBytes)}.`,
      EXIT.invalid,
    );
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new CommandError(`${file}: Not UTF-8 text. Save it as UTF-8.`, EXIT.invalid);
  }
}

export function writeText(file: string, text: string): Promise<void> {
  return writeFile(file, text).catch(fileFailure("write", file));
}

function syntaxError(file: string, error: AppError): string {
  if (!(error instanceof YamlError)) return `${file}:1:1: error: ${error.message}`;
  return `${file}:${error.position.line}:${error.position.col}: error: ${error.problem}`;
}

/** A YAML or JSON file of some other shape than a policy's. */
export async function readDocument<Value>(file: string, shape: z.ZodType<Value>): Promise<Value> {
  const text = await readText(file);
  try {
    return parseWith(shape, parseYaml(text));
  } catch (error) {
    if (!isAppError(error)) throw error;
    const message = error instanceof YamlError ? syntaxError(file, error) : `${file}: ${error.message}`;
    throw new CommandError(message, EXIT.invalid);
  }
}

export function inspect(file: string, text: string): Inspection {
  let value: unknown;
  try {
    value = parseYaml(text);
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { errors: [syntaxError(file, error)], warnings: [] };
  }
  const { problems, warnings } = checkPolicy(value);
  const policy = problems.length === 0 ? Policy.parse(value) : undefined;
  if (policy && warnings.length === 0) return { policy, errors: [], warnings: [] };

  const positionOf = positionsIn(text);
  const located = (level: string, remarks: PolicyRemark[]): string[] =>
    remarks.map((remark) => {
      const { line, col } = positionOf(remark);
      return `${file}:${line}:${col}: ${level}: ${remark.message}${remark.path && ` (${remark.path})`}`;
    });
  return { policy, errors: located("error", problems), warnings: located("warning", warnings) };
}
