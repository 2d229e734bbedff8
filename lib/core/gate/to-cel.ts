import { type CelInput, celList, celMap, celUint } from "@bufbuild/cel";
import { digitsOf } from "@/lib/core/json/exact-json";
import type { Json } from "@/lib/core/schema/common";
import { MeteredMap } from "./metered-cel";

export class InexactNumber extends Error {
  constructor() {
    super("It reads a number with more digits than CEL can judge exactly");
  }
}

/** Stands for a number that no CEL type holds, or for a list with one. Only a condition that reads it fails. */
const UNREADABLE = new Uint8Array();

class Members extends MeteredMap {
  override get(key: string): CelInput | undefined {
    const value = super.get(key);
    if (value === UNREADABLE) throw new InexactNumber();
    return value;
  }
}

/** The variables that hold an exact number, where a condition expects each number's type to be `double`. */
export const withExactNumbers = new WeakSet<object>();

function exactNumber(digits: string): CelInput {
  if (/^-0(?:\.0+)?$/.test(digits)) return -0;
  if (!/^-?\d+$/.test(digits)) return UNREADABLE;
  const integer = BigInt(digits);
  if (BigInt.asIntN(64, integer) === integer) return integer;
  return BigInt.asUintN(64, integer) === integer ? celUint(integer) : UNREADABLE;
}

/** As maps: CEL would take a plain object with a `$typeName` key for a protobuf message of the agent's choice. */
export function toCel(whole: Json | undefined): CelInput {
  let hasExact = false;
  const convert = (value: Json | undefined): CelInput => {
    if (typeof value !== "object" || value === null) {
      const digits = digitsOf(value);
      hasExact ||= digits !== undefined;
      return digits ? exactNumber(digits) : (value ?? null);
    }
    if (Array.isArray(value)) {
      const items = value.map(convert);
      return hasExact && items.includes(UNREADABLE) ? UNREADABLE : celList(items);
    }
    const members = new Members();
    for (const key of Object.keys(value)) if (value[key] !== undefined) members.set(key, convert(value[key]));
    return celMap(members);
  };
  const converted = convert(whole);
  if (hasExact && typeof converted === "object" && converted) withExactNumbers.add(converted);
  return converted;
}
