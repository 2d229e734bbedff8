import { type CelInput, isCelError, parse, plan } from "@bufbuild/cel";
import type { Expr } from "@bufbuild/cel-spec/cel/expr/syntax_pb.js";
import { Budget, MOST_STEPS, OverBudget, withBudget } from "./budget";
import { childrenOf, ENV, meter } from "./metered-cel";
import { InexactNumber, withExactNumbers } from "./to-cel";

const TYPE_NAMES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

/** Lazy, so that a condition pays only for the variables that it names. */
export type Variables<Name extends string> = Record<Name, () => CelInput>;

/**
 * A CEL expression that must come out true or false. Anything else is an error, which callers refuse on.
 * An overdrawn budget always gives an error.
 */
export type Condition<Name extends string> = (variables: Variables<Name>, budget?: Budget) => boolean | Error;

/** `offset` is where in the expression the fault starts. */
export class ConditionError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The variables that an expression reads. A name or function that does not exist is found here, not at run time. */
function variablesRead<Name extends string>(
  parsed: ReturnType<typeof parse>,
  known: readonly Name[],
): Name[] {
  const read = new Set<Name>();
  const visit = (expr: Expr | undefined, bound: string[]): void => {
    if (!expr) return;
    const kind = expr.exprKind;
    const fail = (message: string): never => {
      throw new ConditionError(message, parsed.sourceInfo?.positions[String(expr.id)] ?? 0);
    };
    if (kind.case === "identExpr" && !bound.includes(kind.value.name)) {
      const name = known.find((candidate) => candidate === kind.value.name);
      read.add(name ?? fail(`There is no “${kind.value.name}”. The variables are ${known.join(", ")}`));
    }
    if (
      kind.case === "callExpr" &&
      /^[a-z]/i.test(kind.value.function) &&
      !ENV.funcs.find(kind.value.function)
    ) {
      fail(`There is no function “${kind.value.function}”`);
    }
    const inner =
      kind.case === "comprehensionExpr" ? [...bound, kind.value.iterVar, kind.value.accuVar] : bound;
    for (const child of childrenOf(expr)) visit(child, inner);
  };
  visit(parsed.expr, TYPE_NAMES);
  return [...read];
}

function callsType(expr: Expr | undefined): boolean {
  if (!expr) return false;
  const kind = expr.exprKind;
  return (kind.case === "callExpr" && kind.value.function === "type") || childrenOf(expr).some(callsType);
}

function parseCondition(source: string): ReturnType<typeof parse> {
  try {
    return parse(source);
  } catch (error) {
    const { rawMessage, location } = error as {
      rawMessage?: string;
      location?: { start: { offset: number } };
    };
    throw new ConditionError(
      `Not valid CEL: ${rawMessage ?? (error as Error).message}`,
      location?.start.offset ?? 0,
    );
  }
}

/** Throws a `ConditionError`. */
export function compileCondition<Name extends string>(
  source: string,
  known: readonly Name[],
): Condition<Name> {
  const parsed = parseCondition(source);
  const names = variablesRead(parsed, known);
  const asksForType = callsType(parsed.expr);
  meter(parsed.expr);
  const run = plan(ENV, parsed);
  return (variables, budget = new Budget(MOST_STEPS)) => {
    const values = Object.fromEntries(names.map((name) => [name, variables[name]()]));
    if (asksForType && Object.values(values).some((value) => withExactNumbers.has(value as object)))
      return new InexactNumber();
    // CEL makes an error for each item of a loop that fails, and a stack trace is most of its cost.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      const result = withBudget(budget, () => run(values));
      if (typeof result === "boolean") return result;
      return new Error(isCelError(result) ? result.message : "The result is neither true nor false");
    } catch (error) {
      if (error instanceof OverBudget || error instanceof InexactNumber) return error;
      throw error;
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  };
}
