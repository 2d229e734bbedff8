import type { z } from "zod";
import { counted } from "@/lib/core/schema/counted";

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

const FORMATS: Record<string, string> = {
  email: "Must be an email address, such as name@example.com",
  url: "Must be a whole URL, such as https://example.com/path",
  uuid: "Must be an id",
};

function bound(words: string, limit: number | bigint, origin: string): string {
  if (origin === "string") return `Must have ${words} ${counted(Number(limit), "character")}`;
  if (origin === "array") return `Must have ${words} ${counted(Number(limit), "item")}`;
  return `Must be ${words} ${limit.toLocaleString("en")}`;
}

function oneOf(values: readonly unknown[]): string {
  return `Must be ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(values.map(String))}`;
}

/** Words for the common slips, where a schema has none of its own. Zod's speak of types, as in "expected string". */
export function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return TYPES[issue.expected] && `Must be ${TYPES[issue.expected]}`;
    case "too_small":
      if (issue.minimum === 1 && ["string", "array"].includes(issue.origin)) return "Must not be empty";
      return bound(issue.inclusive === false ? "more than" : "at least", issue.minimum, issue.origin);
    case "too_big":
      return bound(issue.inclusive === false ? "less than" : "at most", issue.maximum, issue.origin);
    case "invalid_format":
      return FORMATS[issue.format];
    case "invalid_value":
      return oneOf(issue.values);
    case "invalid_union":
      return Array.isArray(issue.options) ? oneOf(issue.options) : undefined;
    default:
      return undefined;
  }
}
