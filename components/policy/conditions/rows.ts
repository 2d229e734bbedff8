// The builder's rows: clauses as they stand in its fields, finished or not.

import {
  type Clause,
  celToClauses,
  clausesToCel,
  type Flag,
  isReference,
  type Literal,
  OPERATORS,
  type Operand,
  type Operator,
  type Source,
} from "@/lib/core/policy/conditions";
import { counted } from "@/lib/core/schema/counted";
import { EXPRESSION_LENGTH } from "@/lib/core/schema/policy";
import {
  attempt,
  readBound,
  readList,
  readPath,
  readValue,
  showList,
  showPath,
  showValue,
  Unreadable,
  type ValueType,
} from "./typed-text";

export const FLAGS = {
  clean: { flag: "clean", holds: true },
  grounded: { flag: "grounded", holds: true },
  listed: { flag: "listed", holds: true },
  "!clean": { flag: "clean", holds: false },
  "!grounded": { flag: "grounded", holds: false },
  "!listed": { flag: "listed", holds: false },
} satisfies Record<string, Flag>;

export interface Row {
  about: Source | keyof typeof FLAGS;
  path: string;
  operator: Operator;
  against: Source | "value";
  /** A value, or the path of the field that it is compared with. */
  text: string;
  /** What the field at `path` was known to hold when the row was last edited. It settles whether 7001 is a text. */
  type?: ValueType;
}

export const BLANK_ROW: Row = { about: "args", path: "", operator: "is", against: "value", text: "" };

export function isFlag(about: Row["about"]): about is keyof typeof FLAGS {
  return about in FLAGS;
}

export function isBlank({ about, path, text }: Row): boolean {
  return !isFlag(about) && path.trim() === "" && text.trim() === "";
}

function readLiteral(operator: Operator, text: string, type?: ValueType): Literal {
  const { takes } = OPERATORS[operator];
  return takes === "number" ? readBound(text) : readValue(text, takes === "text" ? takes : type);
}

function readItems(operator: Operator, text: string, type?: ValueType): Literal[] {
  return readList(text, operator === "only_fields" ? "text" : type);
}

function readOperand({ operator, against, text, type }: Row): Operand {
  if (against !== "value") return readPath(against, text);
  return OPERATORS[operator].takes === "list"
    ? readItems(operator, text, type)
    : readLiteral(operator, text, type);
}

export interface Reading {
  clause?: Clause;
  fault?: { field: "path" | "text"; message: string };
}

export function readRow(row: Row): Reading {
  const { about, path, operator } = row;
  if (isFlag(about)) return { clause: FLAGS[about] };
  if (row.text.length > EXPRESSION_LENGTH)
    return {
      fault: { field: "text", message: `A condition has at most ${counted(EXPRESSION_LENGTH, "character")}` },
    };
  const isWhole = operator === "only_fields" && path.trim() === "";
  const subject = isWhole ? { source: about, keys: [] } : attempt(() => readPath(about, path));
  if (subject instanceof Unreadable) return { fault: { field: "path", message: subject.message } };
  const value = attempt(() => readOperand(row));
  if (value instanceof Unreadable) return { fault: { field: "text", message: value.message } };
  return { clause: { subject, operator, value } };
}

/** Undefined while a row is unfinished: to leave it out would widen the condition. */
export function rowsToClauses(rows: Row[]): Clause[] | undefined {
  const clauses = rows.filter((row) => !isBlank(row)).map((row) => readRow(row).clause);
  return clauses.every((clause) => clause !== undefined) ? clauses : undefined;
}

export function rowsToCel(rows: Row[]): string | undefined {
  const clauses = rowsToClauses(rows);
  return clauses && clausesToCel(clauses);
}

function showOperand(operator: Operator, value: Operand): string | undefined {
  if (isReference(value)) return showPath(value);
  return Array.isArray(value)
    ? showList(value, (text) => readItems(operator, text))
    : showValue(value, (text) => readLiteral(operator, text));
}

export function toRow(clause: Clause): Row | undefined {
  if ("flag" in clause) return { ...BLANK_ROW, about: clause.holds ? clause.flag : `!${clause.flag}` };
  const { subject, operator, value } = clause;
  const [path, text] = [subject.keys.length > 0 ? showPath(subject) : "", showOperand(operator, value)];
  if (path === undefined || text === undefined) return undefined;
  return {
    about: subject.source,
    path,
    operator,
    against: isReference(value) ? value.source : "value",
    text,
  };
}

/** Undefined unless rows can say all that the expression does. */
export function celToRows(cel: string): Row[] | undefined {
  if (cel.trim() === "") return [BLANK_ROW];
  const rows = celToClauses(cel)?.map(toRow);
  return rows?.every((row) => row !== undefined) ? rows : undefined;
}
