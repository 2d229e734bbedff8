// Ajv knows only doubles. So each exact number gets a double of its own to stand in for it, which is an integer if the
// number is one, and which equals nothing else. The keywords that measure a number look up the real one.
import Big from "big.js";
import { spend } from "@/lib/core/gate/budget";
import { digitsOf } from "@/lib/core/json/exact-json";
import type { Json } from "@/lib/core/schema/common";

/** In steps, for each pair of digits in a long division. */
const DIVISION_COST = 0.002;

export type StandIns = Map<number, Big>;

function holdsMarked(value: Json): boolean {
  if (typeof value !== "object" || value === null) return digitsOf(value) !== undefined;
  return (Array.isArray(value) ? value : Object.values(value)).some(holdsMarked);
}

/** Random, so that no caller can send an ordinary number that is taken for one. */
function newStandIn(isInteger: boolean): number {
  const [bits = 0n] = crypto.getRandomValues(new BigUint64Array(1));
  return (2 ** 64 + Number(bits)) * 2 ** (isInteger ? 900 : -900);
}

/** The arguments as Ajv is to see them. Fills `standIns`. */
export function withStandIns(args: Json, standIns: StandIns): Json {
  if (!holdsMarked(args)) return args;
  const known = new Map<string, number>();
  return JSON.parse(JSON.stringify(args), (_key, value: Json) => {
    const digits = digitsOf(value);
    if (!digits) return value;
    const exact = new Big(digits);
    const spelling = exact.toString();
    const standIn =
      spelling === String(Number(digits))
        ? Number(spelling)
        : (known.get(spelling) ?? newStandIn(exact.e >= exact.c.length - 1));
    known.set(spelling, standIn);
    standIns.set(standIn, exact);
    return standIn;
  });
}

/** A double that passes or fails the keyword just as the exact number does. */
export function equivalentFor(keyword: string, bound: number, exact: Big): number {
  if (keyword !== "multipleOf") return exact.eq(bound) ? bound : exact.cmp(bound) * Infinity;
  const digits = Math.abs(exact.e - new Big(bound).e) + exact.c.length;
  spend(digits * digits * DIVISION_COST);
  return exact.mod(bound).eq(0) ? 0 : Number.NaN;
}
