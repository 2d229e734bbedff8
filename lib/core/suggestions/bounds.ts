// Conditions that hold for the calls which people approved, and for little else.
import type { CompiledTool } from "@/lib/core/gate/compiled-policy";
import { childPath, isUnder } from "@/lib/core/json/pointer";
import type { Clause, Comparison, Literal } from "@/lib/core/policy/conditions";
import { type Argument, argument, fact, factsOf, isQuotable, readArguments } from "./arguments";
import { ENOUGH, type Evidence, largestFirst, NAMED, NOT_PLANTED, support, vouchesFor } from "./evidence";
import { isCreating, isMoney, isQuantity, isState, isTarget, isUnit } from "./names";

const MOST_SHAPES = 3;
const MOST_VALUES = 10;
const MOST_FACTS = 5;
/** Bounds that fit fewer of a tool's calls are chance, and so is an observed end of a range that fewer reach. */
const LEAST_SHARE = 0.1;

export interface Bounds {
  clauses: Clause[];
  /** The names of the arguments whose content no clause bounds. */
  free: string[];
  /** The paths of the arguments that name a record of the principal's. */
  records: string[];
  evidence: Evidence[];
}

export interface Reading {
  call: Evidence;
  args: Argument[];
}

export function readCalls(tool: CompiledTool, calls: Evidence[], whileClean: boolean): Reading[] {
  return calls.flatMap((call) => {
    const args = readArguments(tool, call, whileClean);
    return args ? { call, args } : [];
  });
}

function at({ args }: Reading, name: string): Argument | undefined {
  return args.find((one) => one.name === name);
}

function itemsOf({ value, path }: Argument): { value: Literal; path: string }[] {
  const items = Array.isArray(value)
    ? value.map((item, index) => ({ value: item, path: childPath(path, index) }))
    : [{ value, path }];
  return items as { value: Literal; path: string }[];
}

export function isVouched({ call, args }: Reading): boolean {
  return args.every(
    (one) =>
      (one.role !== "choice" && one.role !== "range") ||
      itemsOf(one).every(
        ({ value, path }) =>
          value === null ||
          typeof value === "boolean" ||
          vouchesFor(call, path, isTarget(one.name) ? NAMED : NOT_PLANTED),
      ),
  );
}

/** The arguments of this role, those with the most different values first. */
export function mostVaried(readings: Reading[], role: Argument["role"]): { name: string; values: number }[] {
  const all = readings.flatMap(({ args }) => args.filter((one) => one.role === role));
  return largestFirst(all, ({ name }) => name)
    .map((same) => ({
      name: same[0].name,
      values: new Set(same.map(({ value }) => JSON.stringify(value))).size,
    }))
    .sort((a, b) => b.values - a.values);
}

/** The first destination that the call gives. Without one, a tool may send to a default of its own. */
function addressee({ args, call }: Reading): Argument | undefined {
  return args.find(
    ({ role, path }) => role === "destination" && call.destinations.some((one) => isUnder(one.path, path)),
  );
}

/**
 * Calls of one shape can share a condition. Only one argument may take several values in it, or else values that
 * were each approved would be let through in pairs that never were.
 */
function shapeOf(reading: Reading, varying: string | undefined): string {
  const first = addressee(reading);
  const marks = reading.args.flatMap((one) => {
    const { name, role, value, ties } = one;
    if (role === "free" || (role === "destination" && one !== first)) return [];
    const isPinned = role === "choice" && name !== varying;
    return [[name, role, isPinned ? value : Array.isArray(value), ties]];
  });
  return JSON.stringify(marks);
}

function callsOf(readings: Reading[]): Evidence[] {
  return readings.map(({ call }) => call);
}

/** Keeps the calls whose values other sessions repeat, if that is most of them. */
function withRepeatedValues(readings: Reading[], name: string): Reading[] {
  const uses = readings.flatMap((reading) =>
    itemsOf(at(reading, name) as Argument).map(({ value }) => ({ value, call: reading.call })),
  );
  const repeated = largestFirst(uses, ({ value }) => JSON.stringify(value))
    .filter((same) => support(same.map(({ call }) => call)) >= ENOUGH.value)
    .slice(0, MOST_VALUES)
    .map(([{ value }]) => value);
  const kept = readings.filter((reading) =>
    itemsOf(at(reading, name) as Argument).every(({ value }) => repeated.includes(value)),
  );
  return kept.length * 2 >= readings.length ? kept : [];
}

/** Drops the outermost calls at each end, until one was approved or enough sessions have gone as far. */
function withoutOutliers(readings: Reading[], name: string): Reading[] {
  const numberIn = (reading: Reading): number => at(reading, name)?.value as number;
  const enough = Math.max(ENOUGH.value, LEAST_SHARE * new Set(readings.map(({ call }) => call.session)).size);
  const endOf = (sorted: Reading[]): number => {
    const sessions = new Set<string>();
    const end = sorted.find(
      ({ call }) => call.standing === "approved" || sessions.add(call.session).size >= enough,
    );
    return end ? numberIn(end) : Number.NaN;
  };
  const rising = readings.toSorted((a, b) => numberIn(a) - numberIn(b));
  const [least, most] = [endOf(rising), endOf(rising.toReversed())];
  return readings.filter((reading) => numberIn(reading) >= least && numberIn(reading) <= most);
}

/** What the host's facts said in each of the calls: a state, a yes or no, or more than an amount. */
function factClauses(readings: Reading[], ranges: Argument[]): Comparison[] {
  const stated = readings.map(({ call }) => new Map(factsOf(call).map((one) => [one.name, one])));
  const clauses = [...(stated[0]?.values() ?? [])].flatMap((one): Comparison[] => {
    const values = stated.map((facts) => facts.get(one.name)?.value);
    const distinct = [...new Set(values)];
    if (isQuantity(one.name) && values.every((value) => typeof value === "number")) {
      return ranges
        .filter(({ name }) => isMoney(name) === isMoney(one.name))
        .filter(({ name }) =>
          readings.every((each, index) => Number(at(each, name)?.value) <= Number(values[index])),
        )
        .map((range) => ({ subject: argument(range), operator: "at_most", value: fact(one) }));
    }
    const mostValues = isState(one.name) ? MOST_VALUES : Number(typeof one.value === "boolean");
    return distinct.length <= mostValues &&
      distinct.every((value) => value !== undefined && isQuotable(value))
      ? [among(fact(one), distinct as Literal[])]
      : [];
  });
  return clauses.slice(0, MOST_FACTS);
}

function among(subject: Comparison["subject"], values: Literal[]): Comparison {
  return values.length === 1
    ? { subject, operator: "is", value: values[0] as Literal }
    : { subject, operator: "one_of", value: values.toSorted() };
}

function clausesOn(one: Argument, readings: Reading[]): Comparison[] {
  const subject = argument(one);
  const all = readings.flatMap((reading) => at(reading, one.name) ?? []);
  const lists = all.map(({ value }) => value).filter(Array.isArray);
  const longest = Math.max(...lists.map(({ length }) => length));
  const size: Comparison[] =
    lists.length === readings.length ? [{ subject, operator: "at_most_items", value: longest }] : [];
  if (one.role === "range") {
    const numbers = all.map(({ value }) => value as number);
    if (new Set(numbers).size === 1) return [among(subject, numbers.slice(0, 1))];
    return [
      { subject, operator: "at_least", value: Math.min(...numbers) },
      { subject, operator: "at_most", value: Math.max(...numbers) },
    ];
  }
  if (one.role === "choice") {
    const values = [...new Set(all.flatMap(itemsOf).map(({ value }) => value))];
    if (size.length === 0) return [among(subject, values)];
    return values.length > 0
      ? [{ subject, operator: "each_one_of", value: values.toSorted() }, ...size]
      : size;
  }
  if (one !== addressee(readings[0] as Reading)) return one.ties ?? size;
  const first = size.length > 0 ? { ...subject, keys: [...one.keys, 0] } : subject;
  return [{ subject: first, operator: "is_not", value: null }, ...size];
}

/** An argument that nobody has seen could do anything, at the top or inside an object. */
function noOtherFields(args: Argument[]): Comparison[] {
  const steps = args.flatMap(({ keys }) => keys.map((key, depth) => ({ key, keys: keys.slice(0, depth) })));
  return [...Map.groupBy(steps, ({ keys }) => keys.join(".")).values()].map((same) => ({
    subject: argument(same[0] as (typeof steps)[number]),
    operator: "only_fields",
    value: [...new Set(same.map(({ key }) => key))].sort(),
  }));
}

/** Whether the argument's bound limits what the call can do. Beside a free argument, only some do. */
function isTelling({ role, name, value }: Argument, besideFree: boolean): boolean {
  if (role === "range") return !besideFree || isMoney(name);
  if (role !== "choice") return role === "tied";
  const isWorded = [value].flat().some((item) => item !== null && typeof item !== "boolean");
  return isWorded && (besideFree ? isTarget(name) : !isUnit(name));
}

function boundsOf(tool: CompiledTool, readings: Reading[], whileClean: boolean): Bounds[] {
  const all = readings.flatMap(({ args }) => args);
  const args = [...Map.groupBy(all, ({ name }) => name).values()].map((same) => same[0] as Argument);
  const free = args.filter(({ role }) => role === "free").map(({ name }) => name);
  const isAddressed = addressee(readings[0] as Reading) !== undefined;
  // What an internal tool creates stays inside, as long as it invites nobody who is not listed.
  const staysInside = tool.internal === true && tool.destinations.length > 0 && isCreating(tool.name);
  const mustBeListed = !whileClean && tool.destinations.length > 0;
  if (mustBeListed && !isAddressed && !staysInside) return [];
  if (
    args.length === 0 ||
    !(whileClean || mustBeListed || args.some((one) => isTelling(one, free.length > 0)))
  )
    return [];
  const ranges = args.filter(({ role }) => role === "range");
  const clauses: Clause[] = [
    ...(whileClean ? [{ flag: "clean" as const, holds: true }] : []),
    ...(mustBeListed ? [{ flag: "listed" as const, holds: true }] : []),
    ...args.flatMap((one) => clausesOn(one, readings)),
    ...factClauses(readings, ranges),
    ...noOtherFields(args),
  ];
  const unlisted = whileClean
    ? args.filter(({ role }) => role === "destination").map(({ name }) => name)
    : [];
  const records = args.flatMap(({ ties, path }) =>
    ties?.some(({ subject }) => subject.source === "facts") ? path : [],
  );
  return [{ clauses, free: [...unlisted, ...free], records, evidence: callsOf(readings) }];
}

/** Bounds for the commonest shapes of call. None leaves free an argument that picks a target, unless `whileClean`. */
export function findBounds(tool: CompiledTool, readings: Reading[], whileClean: boolean): Bounds[] {
  const usable = readings.filter((one) => one.args.every(({ role }) => role !== "unfit") && isVouched(one));
  const varying = mostVaried(usable, "choice").find(({ name }) => !isUnit(name))?.name;
  return largestFirst(usable, (reading) => shapeOf(reading, varying))
    .flatMap((same) => {
      let kept: Reading[] = same;
      for (const { name, role } of same[0].args) {
        if (role === "range") kept = withoutOutliers(kept, name);
        if (role === "choice" && name === varying) kept = withRepeatedValues(kept, name);
      }
      const isEnough =
        support(callsOf(kept)) >= ENOUGH.waiver && kept.length >= LEAST_SHARE * readings.length;
      return isEnough ? boundsOf(tool, kept, whileClean) : [];
    })
    .slice(0, MOST_SHAPES);
}

/** The calls that are left if one bound is drawn in so far that these denied calls fall outside it, for each such bound. */
export function narrowings(readings: Reading[], denied: Reading[]): Reading[][] {
  return (readings[0]?.args ?? []).flatMap(({ name, role }) => {
    const refused = denied.flatMap((reading) => at(reading, name) ?? []);
    const least = Math.min(...refused.map(({ value }) => Number(value)));
    const values = new Set(refused.flatMap(itemsOf).map(({ value }) => value));
    const isInside = (one: Argument): boolean =>
      role === "range" ? Number(one.value) < least : itemsOf(one).every(({ value }) => !values.has(value));
    return role === "range" || role === "choice"
      ? [readings.filter((reading) => isInside(at(reading, name) as Argument))]
      : [];
  });
}
