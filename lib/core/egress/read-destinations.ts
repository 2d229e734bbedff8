import { leavesOf } from "@/lib/core/json/leaves";
import { childPath, keysOf, membersOf } from "@/lib/core/json/pointer";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { DestinationKind, DestinationRule } from "@/lib/core/schema/policy";
import { readAddress } from "./address";
import type { Destination } from "./destination";
import { splitMailList } from "./email";
import { undeclaredAddresses } from "./undeclared";

export const MAX_DESTINATIONS = 1000;

export interface ReadDestinations {
  destinations: Destination[];
  /** Any of these must deny the call. */
  unreadable: { path: string; problem: string }[];
}

/** Where a call would send something. With `undeclared`, also arguments that no rule names. */
export function readDestinations(
  args: JsonObject,
  rules: DestinationRule[],
  options: { undeclared: boolean },
): ReadDestinations {
  const reader = new DestinationReader();
  for (const rule of rules) reader.follow(rule.kind, keysOf(rule.path), "", args);
  if (options.undeclared) reader.readUndeclared(args);
  return { destinations: reader.destinations, unreadable: reader.unreadable };
}

/** The paths of the values that these rules name, also of those that hold no destination. */
export function declaredArguments(args: JsonObject, rules: DestinationRule[]): string[] {
  const reader = new DestinationReader();
  for (const rule of rules) reader.follow(rule.kind, keysOf(rule.path), "", args);
  return [...reader.declared.keys()];
}

class DestinationReader implements ReadDestinations {
  readonly destinations: Destination[] = [];
  readonly unreadable: ReadDestinations["unreadable"] = [];
  /** The kinds that each argument has been read as, since rules can overlap. */
  readonly declared = new Map<string, DestinationKind[]>();
  private count = 0;

  follow(kind: DestinationKind, keys: string[], path: string, value: Json): void {
    const [wanted, ...rest] = keys;
    if (value === null) return;
    if (wanted === undefined) {
      if (!Array.isArray(value)) this.readDeclared(kind, path, value);
      else for (const [index, item] of value.entries()) this.readDeclared(kind, childPath(path, index), item);
    } else if (typeof value !== "object" || (Array.isArray(value) && !/^(?:\*|\d+)$/.test(wanted))) {
      this.refuse(path, "The policy expects a destination inside this value, but it has another shape.");
    } else {
      // Some decoders ignore the case of keys, so `Channel` must not be a way round `/channel`.
      const folded = foldKey(wanted);
      for (const [key, member] of membersOf(value)) {
        if (wanted === "*" || foldKey(key) === folded) this.follow(kind, rest, childPath(path, key), member);
      }
    }
  }

  readUndeclared(args: JsonObject): void {
    for (const { path, value } of leavesOf(args)) {
      if (typeof value !== "string" || this.declared.has(path)) continue;
      const found = undeclaredAddresses(path, value);
      if (found) for (const piece of found.pieces) this.read(found.kind, path, piece);
    }
  }

  private readDeclared(kind: DestinationKind, path: string, value: Json): void {
    const kinds = this.declared.get(path) ?? [];
    if (value === null || kinds.includes(kind)) return;
    this.declared.set(path, [...kinds, kind]);
    if (typeof value === "string") {
      for (const piece of kind === "email" ? splitMailList(value) : [value.trim()])
        this.read(kind, path, piece);
    } else if (Number.isSafeInteger(value) && kind !== "email" && kind !== "url") {
      this.read(kind, path, String(value));
    } else {
      this.refuse(path, "A destination must be a string or a list of strings.");
    }
  }

  private read(kind: DestinationKind, path: string, raw: string): void {
    if (!this.admit(path)) return;
    const address = readAddress(kind, raw);
    if ("problem" in address) this.unreadable.push({ path, problem: address.problem });
    else this.destinations.push({ path, kind, raw, ...address });
  }

  private refuse(path: string, problem: string): void {
    if (this.admit(path)) this.unreadable.push({ path, problem });
  }

  /** Counts one more destination. The first past the limit is refused, which settles the call. */
  private admit(path: string): boolean {
    if (this.count++ === MAX_DESTINATIONS) {
      this.unreadable.push({
        path,
        problem: `The call has more than the limit of ${MAX_DESTINATIONS} destinations.`,
      });
    }
    return this.count <= MAX_DESTINATIONS;
  }
}

function foldKey(key: string): string {
  return key.toUpperCase().toLowerCase();
}
