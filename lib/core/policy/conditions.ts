// The conditions that can be written without knowing CEL: clauses that must all hold. CEL is what is stored.

import { parse } from "@bufbuild/cel";
import type { Expr } from "@bufbuild/cel-spec/cel/expr/syntax_pb.js";
import { formatAmount } from "@/lib/core/schema/amount";
import { counted } from "@/lib/core/schema/counted";

export const SOURCES = ["args", "facts", "principal"] as const;
export type Source = (typeof SOURCES)[number];

/**
 * A place in the call, such as `{ source: "facts", keys: ["order", "total"] }`. A number is an index in a list.
 * Only `only_fields` can be about a whole source, which has no keys.
 */
export interface Reference {
  source: Source;
  keys: (string | number)[];
}

export type Literal = string | number | boolean | null;
export type Operand = Literal | Literal[] | Reference;

interface OperatorSpec {
  words: string;
  /** What its value is, unless that is a reference. */
  takes: "any" | "number" | "text" | "list";
  write: (subject: string, value: string) => string;
}

/** CEL would also loop over the keys of an object, and count the letters of a text. */
const ifList = (subject: string, test: string): string => `type(${subject}) == list && ${test}`;

export const OPERATORS = {
  is: { words: "is", takes: "any", write: (a, b) => `${a} == ${b}` },
  is_not: { words: "is not", takes: "any", write: (a, b) => `${a} != ${b}` },
  at_most: { words: "is at most", takes: "number", write: (a, b) => `${a} <= ${b}` },
  at_least: { words: "is at least", takes: "number", write: (a, b) => `${a} >= ${b}` },
  below: { words: "is below", takes: "number", write: (a, b) => `${a} < ${b}` },
  above: { words: "is above", takes: "number", write: (a, b) => `${a} > ${b}` },
  one_of: { words: "is one of", takes: "list", write: (a, b) => `${a} in ${b}` },
  none_of: { words: "is none of", takes: "list", write: (a, b) => `!(${a} in ${b})` },
  starts_with: { words: "starts with", takes: "text", write: (a, b) => `${a}.startsWith(${b})` },
  ends_with: { words: "ends with", takes: "text", write: (a, b) => `${a}.endsWith(${b})` },
  contains: { words: "contains", takes: "text", write: (a, b) => `${a}.contains(${b})` },
  each_one_of: {
    words: "has only items among",
    takes: "list",
    write: (a, b) => ifList(a, `${a}.all(item, item in ${b})`),
  },
  at_most_items: { words: "has at most", takes: "number", write: (a, b) => ifList(a, `size(${a}) <= ${b}`) },
  only_fields: {
    words: "has no fields but",
    takes: "list",
    write: (a, b) => `type(${a}) == map && ${a}.all(key, key in ${b})`,
  },
} satisfies Record<string, OperatorSpec>;
export type Operator = keyof typeof OPERATORS;

export interface Comparison {
  subject: Reference;
  operator: Operator;
  value: Operand;
}

/** Each flag's CEL. */
export const FLAGS = { clean: "clean", grounded: "grounded", listed: "destinations.all(d, d.listed)" };

export interface Flag {
  flag: keyof typeof FLAGS;
  holds: boolean;
}

export type Clause = Comparison | Flag;

export function isReference(operand: Operand | undefined): operand is Reference {
  return typeof operand === "object" && operand !== null && !Array.isArray(operand);
}

const RESERVED = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
);

export function writeReference({ source, keys }: Reference): string {
  const steps = keys.map((key) =>
    typeof key === "string" && /^[a-z_]\w*$/i.test(key) && !RESERVED.has(key)
      ? `.${key}`
      : `[${JSON.stringify(key)}]`,
  );
  return source + steps.join("");
}

function writeOperand(operand: Operand): string {
  if (isReference(operand)) return writeReference(operand);
  if (Array.isArray(operand)) return `[${operand.map(writeOperand).join(", ")}]`;
  // Digits alone are an int, which has only 64 bits.
  const isHuge = typeof operand === "number" && Math.abs(operand) > Number.MAX_SAFE_INTEGER;
  return isHuge ? operand.toExponential() : JSON.stringify(operand);
}

function writeClause(clause: Clause): string {
  if ("flag" in clause) return `${clause.holds ? "" : "!"}${FLAGS[clause.flag]}`;
  return OPERATORS[clause.operator].write(writeReference(clause.subject), writeOperand(clause.value));
}

/** No clauses give an empty text, which no policy accepts, rather than a condition that always holds. */
export function clausesToCel(clauses: Clause[]): string {
  return clauses.map(writeClause).join(" && ");
}

type Term = Expr | undefined;

/** The operands of a call to this function, with a method's target first. None for any other expression. */
function operandsOf(expr: Term, name: string): Expr[] {
  if (expr?.exprKind.case !== "callExpr" || expr.exprKind.value.function !== name) return [];
  const { target, args } = expr.exprKind.value;
  return target ? [target, ...args] : args;
}

function nameOf(expr: Term): string | undefined {
  return expr?.exprKind.case === "identExpr" ? expr.exprKind.value.name : undefined;
}

function literalOf(expr: Term): Literal | undefined {
  if (expr?.exprKind.case !== "constExpr") return undefined;
  const { case: kind, value } = expr.exprKind.value.constantKind;
  if (kind === "nullValue") return null;
  if (kind === "int64Value") return Number.isSafeInteger(Number(value)) ? Number(value) : undefined;
  if (kind === "doubleValue") return Number.isFinite(value) ? value : undefined;
  return kind === "stringValue" || kind === "boolValue" ? value : undefined;
}

/** A reference, or a whole source. */
function placeOf(expr: Term): Reference | undefined {
  const source = SOURCES.find((name) => name === nameOf(expr));
  if (source || !expr) return source && { source, keys: [] };
  const select = expr.exprKind.case === "selectExpr" ? expr.exprKind.value : undefined;
  const [indexed, index] = operandsOf(expr, "_[_]");
  const key = select && !select.testOnly ? select.field : literalOf(index);
  if (typeof key !== "string" && !(typeof key === "number" && Number.isSafeInteger(key) && key >= 0))
    return undefined;
  const parent = placeOf(select?.operand ?? indexed);
  return parent && { ...parent, keys: [...parent.keys, key] };
}

function referenceOf(expr: Term): Reference | undefined {
  const place = placeOf(expr);
  return place?.keys.length ? place : undefined;
}

function operandOf(expr: Term, takes: OperatorSpec["takes"]): Operand | undefined {
  if (takes === "list" && expr?.exprKind.case === "listExpr") {
    const items = expr.exprKind.value.elements.map(literalOf);
    return items.length > 0 && items.every((item) => item !== undefined) ? items : undefined;
  }
  const literal = literalOf(expr);
  if (literal === undefined) return referenceOf(expr);
  return takes === "any" || typeof literal === (takes === "text" ? "string" : takes) ? literal : undefined;
}

function comparisonOf(operator: Operator, [left, right, ...more]: Term[]): Comparison | undefined {
  const subject = operator === "only_fields" ? placeOf(left) : referenceOf(left);
  const value = operandOf(right, OPERATORS[operator].takes);
  return subject && value !== undefined && more.length === 0 ? { subject, operator, value } : undefined;
}

const FUNCTIONS = new Map<string, Operator>([
  ["_==_", "is"],
  ["_!=_", "is_not"],
  ["_<=_", "at_most"],
  ["_>=_", "at_least"],
  ["_<_", "below"],
  ["_>_", "above"],
  ["@in", "one_of"],
  ["startsWith", "starts_with"],
  ["endsWith", "ends_with"],
  ["contains", "contains"],
]);

type Macros = Record<string, Expr>;

function flagOf(expr: Expr, macros: Macros): Flag["flag"] | undefined {
  const name = nameOf(expr);
  if (name === "clean" || name === "grounded") return name;
  const [list, item, test] = operandsOf(macros[String(expr.id)], "all");
  const select = test?.exprKind.case === "selectExpr" ? test.exprKind.value : undefined;
  const isListed = select?.field === "listed" && !select.testOnly && nameOf(select.operand) === nameOf(item);
  return isListed && nameOf(list) === "destinations" ? "listed" : undefined;
}

function clauseOf(expr: Expr, macros: Macros): Clause | undefined {
  const [negated] = operandsOf(expr, "!_");
  const flag = flagOf(negated ?? expr, macros);
  if (flag) return { flag, holds: !negated };
  if (negated) return comparisonOf("none_of", operandsOf(negated, "@in"));
  if (expr.exprKind.case !== "callExpr") return undefined;
  const { function: name, target } = expr.exprKind.value;
  const operator = FUNCTIONS.get(name);
  // Only the tests of a text are methods.
  if (!operator || Boolean(target) !== (OPERATORS[operator].takes === "text")) return undefined;
  return comparisonOf(operator, operandsOf(expr, name));
}

/** What `type(place) == list` or `type(place) == map` says. */
function typeTestOf(expr: Expr): { place: Reference; isMap: boolean } | undefined {
  const [call, name] = operandsOf(expr, "_==_");
  const [tested, ...more] = operandsOf(call, "type");
  const [place, type] = [placeOf(tested), nameOf(name)];
  return place && more.length === 0 && (type === "list" || type === "map")
    ? { place, isMap: type === "map" }
    : undefined;
}

/** The clause that follows a test of its subject's type. */
function typedClauseOf(expr: Term, macros: Macros, isMap: boolean): Comparison | undefined {
  const [list, item, test] = operandsOf(macros[String(expr?.id)], "all");
  if (list) {
    const [member, allowed] = operandsOf(test, "@in");
    const isOfItem = nameOf(member) === nameOf(item) && !SOURCES.some((name) => name === nameOf(item));
    return isOfItem ? comparisonOf(isMap ? "only_fields" : "each_one_of", [list, allowed]) : undefined;
  }
  if (isMap) return undefined;
  const [size, most] = operandsOf(expr, "_<=_");
  return comparisonOf("at_most_items", [...operandsOf(size, "size"), most]);
}

function termsOf(expr: Expr): Expr[] {
  const sides = operandsOf(expr, "_&&_");
  return sides.length > 0 ? sides.flatMap(termsOf) : [expr];
}

/** The checker says what is wrong with a text that is no CEL. */
function tryParse(cel: string): ReturnType<typeof parse> | undefined {
  try {
    return parse(cel);
  } catch {
    return undefined;
  }
}

export function celToReference(cel: string): Reference | undefined {
  return referenceOf(tryParse(cel)?.expr);
}

/** Undefined unless clauses can say all that the expression does. */
export function celToClauses(cel: string): Clause[] | undefined {
  const { expr, sourceInfo } = tryParse(cel) ?? {};
  if (!expr) return undefined;
  const clauses: Clause[] = [];
  const terms = termsOf(expr).values();
  const macros = sourceInfo?.macroCalls ?? {};
  for (const term of terms) {
    const test = typeTestOf(term);
    const typed = test && typedClauseOf(terms.next().value, macros, test.isMap);
    if (test && (!typed || writeReference(typed.subject) !== writeReference(test.place))) return undefined;
    const clause = typed ?? clauseOf(term, macros);
    if (!clause) return undefined;
    clauses.push(clause);
  }
  // The parser drops comments, and a rewritten condition would be without them.
  return cel.split("//").length > clausesToCel(clauses).split("//").length ? undefined : clauses;
}

/** A reference less its source, as in `order.total` or `headers["content-type"]`. */
export function pathOf(reference: Reference): string {
  return writeReference(reference).slice(reference.source.length).replace(/^\./, "");
}

const OWNERS: Record<Source, string> = { args: "", facts: "the fact ", principal: "the principal's " };
const WHOLES: Record<Source, string> = {
  args: "the call",
  facts: "the set of facts",
  principal: "the principal",
};

function describeOperand(operand: Operand): string {
  if (isReference(operand))
    return operand.keys.length > 0 ? OWNERS[operand.source] + pathOf(operand) : WHOLES[operand.source];
  if (Array.isArray(operand)) return `(${operand.map(describeOperand).join(", ")})`;
  if (typeof operand === "number") return formatAmount(operand);
  return typeof operand === "string" ? `“${operand}”` : String(operand);
}

function describeTest({ operator, value }: Comparison): string {
  const { words } = OPERATORS[operator];
  if (operator !== "at_most_items") return `${words} ${describeOperand(value)}`;
  return `${words} ${typeof value === "number" ? counted(value, "item") : `${describeOperand(value)} items`}`;
}

export function describeFlag({ flag, holds }: Flag): string {
  if (flag === "clean") return `the session is ${holds ? "" : "not "}clean`;
  if (flag === "listed") return `${holds ? "" : "not "}every destination is on the allowlist`;
  return `the user's words ${holds ? "" : "do not "}ground it`;
}

const ALL_OF = new Intl.ListFormat("en");

/** To follow "when", as in "amount is above 0 and is at most 100, and the session is clean". */
export function describeClauses(clauses: Clause[]): string {
  const runs: { subject: string; tests: string[] }[] = [];
  for (const clause of clauses) {
    const last = runs.at(-1);
    if ("flag" in clause) runs.push({ subject: "", tests: [describeFlag(clause)] });
    else if (last?.subject === describeOperand(clause.subject)) last.tests.push(describeTest(clause));
    else runs.push({ subject: describeOperand(clause.subject), tests: [describeTest(clause)] });
  }
  const phrases = runs.map(({ subject, tests }) => `${subject} ${tests.join(" and ")}`.trimStart());
  return phrases.length === 2 ? phrases.join(", and ") : ALL_OF.format(phrases);
}

/** Undefined for a condition that only CEL can say. */
export function describeCondition(cel: string): string | undefined {
  const clauses = celToClauses(cel);
  return clauses && describeClauses(clauses);
}
