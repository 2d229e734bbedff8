// The CEL library has no cost limit, and a few of its operations are quadratic. Here each function pays for its
// work, the quadratic ones are replaced, and an expression's loops are rewritten to pay for each round.

import {
  type CelFunc,
  type CelInput,
  type CelList,
  CelScalar,
  type CelValue,
  celEnv,
  celFunc,
  celList,
  celMethod,
  isCelError,
  isCelList,
  isCelMap,
  listType,
} from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { type Expr, ExprSchema } from "@bufbuild/cel-spec/cel/expr/syntax_pb.js";
import { create } from "@bufbuild/protobuf";
import { LRUCache } from "lru-cache";
import { once } from "@/lib/core/once";
import { spend } from "./budget";
import { convertsTo } from "./converts-to";
import { meteredPattern } from "./metered-pattern";

const { BOOL, BYTES, DOUBLE, DYN, INT, STRING, UINT } = CelScalar;
const LIST = listType(DYN);
const STANDARD = celEnv({ funcs: strings }).funcs;

/** In steps. */
const COST = {
  /** A character that the engine copies, compares or searches. */
  nativeCharacter: 0.002,
  /** A character that the library handles in a loop of its own. */
  character: 0.05,
  item: 0.05,
  constant: 0.03,
  operation: 0.4,
  /** Each use of a time zone or a number format sets up `Intl` anew. */
  intl: 100,
};
/** The engine's search for a text up to this long is linear. */
const LONGEST_QUICK_NEEDLE = 250;
const SHORTEST_INDEXED_LIST = 32;

/** The library reads every key of a map when it misses a number in it. */
export class MeteredMap extends Map<string, CelInput> {
  override keys(): MapIterator<string> {
    spend(this.size * COST.item);
    return super.keys();
  }
}

function lengthOf(value: CelValue | undefined): number {
  return typeof value === "string" || value instanceof Uint8Array ? value.length : 0;
}

/** Pays for writing out the whole of a value, as it goes: a list can hold the same long list many times. */
function spendOnAll(value: CelValue): void {
  spend(1 + lengthOf(value) * COST.character);
  if (isCelList(value)) for (const item of value) spendOnAll(item);
  else if (isCelMap(value)) for (const entry of value) entry.forEach(spendOnAll);
}

function costOfSearch(text: number, needle: number, longestQuick = LONGEST_QUICK_NEEDLE): number {
  const retries = Math.max(0, text - needle) * Math.max(0, needle - longestQuick);
  return (2 * text + retries) * COST.nativeCharacter;
}

/** Of a function of the library. A method's target is the first of its values. */
function costOfCall({ name, target }: CelFunc, values: CelValue[]): number {
  const [first, second] = [lengthOf(values[0]), lengthOf(values[1])];
  switch (name) {
    case "charAt":
    case "substring":
      return 0;
    case "startsWith":
    case "endsWith":
      return second * COST.nativeCharacter;
    case "@in":
    case "_+_":
      return (first + second) * COST.nativeCharacter;
    case "contains":
    case "indexOf":
    case "split":
      return costOfSearch(first, second);
    case "lastIndexOf":
      return costOfSearch(first, second, 0);
    case "int":
    case "uint":
      return first;
    case "timestamp":
    case "duration":
      return 5 + first * COST.character;
    case "format":
      return String(values[0]).includes("f") ? (values[1] as CelList).size * COST.intl : 0;
    case "join":
      return (values[0] as CelList).size * (2 * COST.item + second * COST.nativeCharacter);
    default:
      return (first + second) * COST.character + (target?.kind === "object" ? COST.intl : 0);
  }
}

function paying(func: CelFunc): CelFunc {
  function call(this: CelValue | undefined, ...args: CelValue[]): CelInput {
    const values = this === undefined ? args : [this, ...args];
    if (func.name === "format") values.forEach(spendOnAll);
    spend(costOfCall(func, values));
    const result = func.call(0, this, args) as CelValue | Error;
    if (isCelError(result)) throw result;
    // Only the result tells how many pieces there were, or how long they were.
    if (func.name === "split") spend((result as CelList).size * COST.item);
    if (func.name === "join") spend((result as string).length * COST.nativeCharacter);
    return result as CelValue;
  }
  return func.target
    ? celMethod(func.name, func.target, func.arguments, func.result, call)
    : celFunc(func.name, func.arguments, func.result, call);
}

function takesText({ name, target, arguments: types }: CelFunc): boolean {
  return name === "join" || [target, ...types].some((type) => type === STRING || type === BYTES);
}

function equals(one: CelValue, other: CelValue | undefined): boolean {
  spend(COST.item + Math.min(lengthOf(one), lengthOf(other)) * COST.nativeCharacter);
  if (one === other) return true;
  if (other === undefined || typeof one === "string" || typeof other === "string") return false;
  if (typeof one !== "object" && typeof one === typeof other) return false;
  spend(COST.operation);
  if (isCelList(one) && isCelList(other)) {
    if (one.size !== other.size) return false;
    let index = 0;
    for (const item of one) if (!equals(item, other.get(index++))) return false;
    return true;
  }
  if (isCelMap(one) && isCelMap(other)) {
    if (one.size !== other.size) return false;
    for (const [key, member] of one) if (!equals(member, other.get(key))) return false;
    return true;
  }
  return STANDARD.find("_==_")?.call(0, undefined, [one, other]) === true;
}

/** For a comparison that came out unequal. A tool may convert what CEL keeps apart, and so act on a value that a rule forbids. */
function unequal(one: CelValue, other: CelValue): false {
  if (convertsTo(one, other) || convertsTo(other, one))
    throw new Error('It compares a value with the same value of another type, such as "true" with true');
  return false;
}

function isEqual(one: CelValue, other: CelValue): boolean {
  return equals(one, other) || unequal(one, other);
}

/** A long list gets an index when it is searched a second time, so that `in` inside a loop stays linear. */
const indexes = new WeakMap<CelList, () => Set<CelValue>>();

function indexOf(list: CelList): Set<CelValue> {
  const index = new Set<CelValue>();
  for (const item of list) {
    spend(COST.operation + lengthOf(item) * COST.nativeCharacter);
    index.add(typeof item === "object" || typeof item === "bigint" ? null : item);
  }
  return index;
}

function isIn(value: CelValue, list: CelList): boolean {
  const isPlain = typeof value === "string" || (typeof value === "number" && !Number.isNaN(value));
  if (isPlain && list.size >= SHORTEST_INDEXED_LIST) {
    spend(lengthOf(value) * COST.nativeCharacter);
    const index = indexes.get(list)?.();
    if (!index)
      indexes.set(
        list,
        once(() => indexOf(list)),
      );
    // A number may also equal an item of another type, which the index holds as null.
    else if (index.has(value) || typeof value === "string" || !index.has(null)) return index.has(value);
  }
  for (const item of list) if (equals(item, value)) return true;
  for (const item of list) unequal(item, value);
  return false;
}

/** Gives the library's answers, which copies the whole text for each replacement. */
function replace(this: string, old: string, replacement: string, most?: bigint): string {
  spend(costOfSearch(this.length, old.length));
  const wanted = Math.max(0, Number(most ?? this.length));
  const pieces = old === "" ? undefined : this.split(old);
  const count = pieces ? Math.min(wanted, pieces.length - 1) : wanted;
  spend((pieces?.length ?? 0) * COST.item + count * replacement.length * COST.nativeCharacter);
  if (!pieces) return replacement.repeat(count) + this;
  return [pieces.slice(0, count + 1).join(replacement), ...pieces.slice(count + 1)].join(old);
}

/** Only patterns that a policy spells out are kept: an agent's own could fill the memory. */
const patterns = new LRUCache<string, (text: string) => boolean>({ max: 1000 });

function matchesConstant(this: string, pattern: string): boolean {
  const test = patterns.get(pattern) ?? meteredPattern(pattern);
  patterns.set(pattern, test);
  return test(this);
}

/** The items behind the list that a `map` or `filter` is building. The library would nest a list for each. */
const growing = new WeakMap<CelList, CelValue[]>();

const ORDER: Record<string, (one: number | bigint, other: number | bigint) => boolean> = {
  "_<_": (one, other) => one < other,
  "_<=_": (one, other) => one <= other,
  "_>_": (one, other) => one > other,
  "_>=_": (one, other) => one >= other,
};

/** The library rounds an integer to compare it with a double. */
const EXACT_ORDER = Object.entries(ORDER).flatMap(([name, holds]) => [
  celFunc(name, [INT, DOUBLE], BOOL, holds),
  celFunc(name, [DOUBLE, INT], BOOL, holds),
  celFunc(name, [UINT, DOUBLE], BOOL, (one, other) => holds(one.value, other)),
  celFunc(name, [DOUBLE, UINT], BOOL, (one, other) => holds(one, other.value)),
]);

// A later function replaces an earlier one with the same signature. No expression can spell a name with an @.
export const ENV = celEnv({
  funcs: [
    ...strings,
    ...[...STANDARD].filter(takesText).map(paying),
    celFunc("_==_", [DYN, DYN], BOOL, isEqual),
    celFunc("_!=_", [DYN, DYN], BOOL, (one, other) => !isEqual(one, other)),
    ...EXACT_ORDER,
    celFunc("@in", [DYN, LIST], BOOL, isIn),
    celMethod("replace", STRING, [STRING, STRING], STRING, replace),
    celMethod("replace", STRING, [STRING, STRING, INT], STRING, replace),
    celMethod("@matches_constant", STRING, [STRING], BOOL, matchesConstant),
    celMethod("matches", STRING, [STRING], BOOL, function (pattern) {
      return meteredPattern(pattern)(this);
    }),
    celFunc("@range", [DYN], DYN, (range) => {
      if (isCelList(range) || isCelMap(range)) spend(range.size * COST.item);
      return range;
    }),
    celFunc("@round", [DYN, DOUBLE], DYN, (goesOn, steps) => {
      spend(steps);
      return goesOn;
    }),
    celFunc("@new_list", [], LIST, () => {
      const items: CelValue[] = [];
      const list = celList(items);
      growing.set(list, items);
      return list;
    }),
    celFunc("@append", [DYN, DYN], DYN, (list, more) => {
      (growing.get(list as CelList) as CelValue[]).push(...(more as CelList));
      return list;
    }),
  ],
});

export function childrenOf({ exprKind: kind }: Expr): (Expr | undefined)[] {
  switch (kind.case) {
    case "selectExpr":
      return [kind.value.operand];
    case "callExpr":
      return [kind.value.target, ...kind.value.args];
    case "listExpr":
      return kind.value.elements;
    case "structExpr":
      return kind.value.entries.flatMap(({ keyKind, value }) => [
        keyKind.case === "mapKey" ? keyKind.value : undefined,
        value,
      ]);
    case "comprehensionExpr":
      return [
        kind.value.iterRange,
        kind.value.accuInit,
        kind.value.loopCondition,
        kind.value.loopStep,
        kind.value.result,
      ];
    default:
      return [];
  }
}

function callTo(name: string, ...args: Expr[]): Expr {
  return create(ExprSchema, { exprKind: { case: "callExpr", value: { function: name, args } } });
}

function doubleOf(value: number): Expr {
  const constantKind = { case: "doubleValue", value } as const;
  return create(ExprSchema, { exprKind: { case: "constExpr", value: { constantKind } } });
}

/** The step of a `map` is `list + [item]`, and that of a `filter` is `test ? list + [item] : list`. */
function appendInPlace(step: Expr | undefined): void {
  if (step?.exprKind.case !== "callExpr") return;
  const call = step.exprKind.value;
  if (call.function === "_+_") call.function = "@append";
  else appendInPlace(call.args[1]);
}

/** Rewrites a parsed expression for `ENV`. Returns the steps that it takes, apart from what pays for itself. */
export function meter(expr: Expr | undefined): number {
  if (!expr) return 0;
  const kind = expr.exprKind;
  if (kind.case === "constExpr") return COST.constant;
  const costs = childrenOf(expr).map(meter);
  const steps = costs.reduce((sum, cost) => sum + cost, COST.operation);
  if (kind.case === "callExpr" && kind.value.function === "matches") {
    if (kind.value.args[0]?.exprKind.case === "constExpr") kind.value.function = "@matches_constant";
  }
  if (kind.case !== "comprehensionExpr") return steps;
  const loop = kind.value;
  const [rangeSteps = 0] = costs;
  loop.iterRange = callTo("@range", loop.iterRange as Expr);
  loop.loopCondition = callTo("@round", loop.loopCondition as Expr, doubleOf(steps - rangeSteps));
  if (loop.accuInit?.exprKind.case === "listExpr") {
    loop.accuInit = callTo("@new_list");
    appendInPlace(loop.loopStep);
  }
  return rangeSteps + COST.operation;
}
