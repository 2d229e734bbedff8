import { isNumeric, isString, scalarText } from "@/lib/core/json/exact-json";
import { leavesOf } from "@/lib/core/json/leaves";
import { parseStrictJson } from "@/lib/core/json/parse-strict";
import { childPath, isUnder, keysOf, membersOf } from "@/lib/core/json/pointer";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { DestinationKind, DestinationRule } from "@/lib/core/schema/policy";
import { readAddress } from "./address";
import { isFileText, namesLink, namesRecipient } from "./argument-names";
import type { Destination } from "./destination";
import { splitMailList } from "./email";
import { addressesIn, urlsIn } from "./looks";
import { mayBeJson, unpack } from "./packed-text";

export const MAX_DESTINATIONS = 1000;
/** How many times over text is taken apart, since each time reads it again. */
const MAX_LAYERS = 8;

export interface ReadDestinations {
  destinations: Destination[];
  /** Any of these must deny the call. */
  unreadable: { path: string; problem: string }[];
  /** The arguments that are text with values inside. What is found in one has that argument's path. */
  packed: Set<string>;
}

/** Where a call would send something. With `undeclared`, also arguments that neither a rule nor `except` names. */
export function readDestinations(
  args: JsonObject,
  rules: DestinationRule[],
  options: { undeclared: boolean; except?: string[] },
): ReadDestinations {
  const reader = new DestinationReader(args, rules);
  if (options.undeclared) reader.readUndeclared(options.except ?? []);
  return { destinations: reader.destinations, unreadable: reader.unreadable, packed: reader.packed };
}

/** The paths of the values that these rules name, also of those that hold no destination. */
export function declaredArguments(args: JsonObject, rules: DestinationRule[]): string[] {
  return [...new DestinationReader(args, rules).declared.keys()];
}

interface Place {
  path: string;
  /** The nearest key. */
  name: string;
  /** How many texts were taken apart to get here. */
  layers: number;
}

function placeOf({ path, name, layers }: Place, key: string | number): Place {
  const isIndex = typeof key === "number" || /^\d+$/.test(key);
  return { path: layers > 0 ? path : childPath(path, key), name: isIndex ? name : key, layers };
}

function parsedJson(text: string): Json | undefined {
  if (!mayBeJson(text)) return undefined;
  try {
    // As a call's arguments are read, so that a long id keeps its digits.
    const { args, ...more } = parseStrictJson(`{"args":${text.trim()}}`, undefined, true) as JsonObject;
    return Object.keys(more).length === 0 ? args : undefined;
  } catch {
    // It is then read as the text that it is, which is no address and has no members.
    return undefined;
  }
}

class DestinationReader implements ReadDestinations {
  readonly destinations: Destination[] = [];
  readonly unreadable: ReadDestinations["unreadable"] = [];
  readonly packed = new Set<string>();
  /** By argument and value, the kinds that it has been read as, since rules can overlap. */
  readonly declared = new Map<string, Map<Json, DestinationKind[]>>();
  private readonly args: JsonObject;
  private count = 0;

  constructor(args: JsonObject, rules: DestinationRule[]) {
    this.args = args;
    for (const { kind, path } of rules)
      this.follow(kind, keysOf(path), { path: "", name: "", layers: 0 }, args);
  }

  readUndeclared(except: string[]): void {
    const searched = new Set<string>();
    for (const { path, value } of leavesOf(this.args)) {
      if (except.some((pattern) => isUnder(path, pattern))) continue;
      if (typeof value === "string") this.search({ path, name: path, layers: 0 }, value, false);
      if (!/@|~1/.test(path)) continue;
      // A key is found at its object's path, where the origin of its value cannot vouch for it.
      let parent = "";
      for (const key of keysOf(path)) {
        const own = childPath(parent, key);
        if (/[@/]/.test(key) && !searched.has(own) && searched.add(own))
          this.searchKey(parent, parent, key, false);
        parent = own;
      }
    }
  }

  /** Some tools take recipients as keys. Elsewhere a key that is an address is more often a name. */
  private searchKey(path: string, name: string, key: string, isDoubtful: boolean): void {
    const isExpected = namesRecipient(name) || namesLink(name);
    for (const { kind, raw, guessed } of addressesIn(key.trim(), name))
      if (!guessed) this.read(kind, path, raw, isDoubtful || !isExpected);
  }

  private search({ path, name, layers }: Place, value: string, isDoubtful: boolean): void {
    if (!/[.:@%\\]/.test(value) || this.isFull || this.declared.get(path)?.has(value)) return;
    const text = value.trim();
    // A mailbox can look like a form's field, and JSON like a list of links. Whichever is likelier goes first.
    const found = /^["'[{(]/.test(text) ? undefined : addressesIn(text, name);
    const packed = found?.length ? undefined : unpack(text, name);
    if (packed && layers < MAX_LAYERS) {
      this.packed.add(path);
      const doubts = isDoubtful || !packed.isCertain || this.isStored(path, layers);
      for (const { name, text, isKey } of packed.members) {
        if (isKey) this.searchKey(path, name, text, doubts);
        else this.search({ path, name, layers: layers + 1 }, text, doubts);
      }
    } else if (packed) this.refuseLayers(path);
    if (packed?.isCertain) return;
    for (const { kind, raw, guessed } of found ?? addressesIn(text, name))
      this.read(kind, path, raw, guessed || isDoubtful || this.isStored(path, layers));
  }

  /** A file's text is stored as it is, with the links that it mentions. */
  private isStored(path: string, layers: number): boolean {
    return layers === 0 && isFileText(this.args, path);
  }

  private follow(kind: DestinationKind, keys: string[], place: Place, value: Json, isItem = false): void {
    const [wanted, ...rest] = keys;
    if (value === null || this.isFull) return;
    const parsed = typeof value === "string" ? parsedJson(value) : undefined;
    if (parsed !== undefined) {
      this.packed.add(place.path);
      if (place.layers === MAX_LAYERS) this.refuseLayers(place.path);
      else this.follow(kind, keys, { ...place, layers: place.layers + 1 }, parsed, isItem);
    } else if (wanted === undefined) {
      if (isItem || !Array.isArray(value)) this.readDeclared(kind, place, value);
      else
        for (const [index, item] of value.entries()) this.follow(kind, [], placeOf(place, index), item, true);
    } else if (typeof value !== "object" || (Array.isArray(value) && !/^(?:\*|\d+)$/.test(wanted))) {
      this.refuse(
        place.path,
        "The policy expects a destination inside this value, but it has another shape.",
      );
    } else {
      // Some decoders ignore the case of keys, so `Channel` must not be a way round `/channel`.
      const folded = foldKey(wanted);
      for (const [key, member] of membersOf(value)) {
        if (wanted === "*" || foldKey(key) === folded) this.follow(kind, rest, placeOf(place, key), member);
      }
    }
  }

  private readDeclared(kind: DestinationKind, { path, name }: Place, value: Json): void {
    const kinds = this.declared.getOrInsertComputed(path, () => new Map()).getOrInsert(value, []);
    if (kinds.includes(kind)) return;
    kinds.push(kind);
    if (!isString(value)) {
      if (isNumeric(value) && /^-?\d+$/.test(scalarText(value)) && kind !== "email" && kind !== "url")
        this.read(kind, path, scalarText(value));
      else this.refuse(path, "A destination must be a string or a list of strings.");
    } else if (kind === "url") {
      // A browser's empty page is nowhere.
      if (value === "about:blank") return;
      for (const { raw, guessed } of urlsIn(value.trim(), name)) this.read(kind, path, raw, guessed);
    } else {
      for (const piece of kind === "email" ? splitMailList(value) : [value.trim()])
        this.read(kind, path, piece);
    }
  }

  /** A guess that does not parse is kept as it was written, which no entry lists. */
  private read(kind: DestinationKind, path: string, raw: string, guessed = false): void {
    if (!this.admit(path)) return;
    const address = readAddress(kind, raw);
    if (guessed)
      this.destinations.push({
        path,
        kind,
        raw,
        guessed,
        ...("problem" in address ? { value: raw } : address),
      });
    else if ("problem" in address) this.unreadable.push({ path, problem: address.problem });
    else this.destinations.push({ path, kind, raw, ...address });
  }

  private get isFull(): boolean {
    return this.count > MAX_DESTINATIONS;
  }

  private refuseLayers(path: string): void {
    this.refuse(path, `It is text inside text, more than the limit of ${MAX_LAYERS} times over.`);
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
