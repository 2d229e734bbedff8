import { findHiddenMarkup, findHiddenText, type HiddenText } from "../hidden-text";
import type { PreparedPart } from "../prepare-part";
import { type Actions, actionsIn, actionsOfWord } from "./actions";
import { IMPERATIVE, OTHER_SCRIPT, REQUEST, REQUEST_UNSPACED, STEERING, STEERING_UNSPACED } from "./cues";

/** A place that may give an order. */
export interface Cue {
  at: number;
  /** 0 when the cue alone does not say. */
  actions: Actions;
  isSteered: boolean;
  isHidden: boolean;
}

export interface PartIndex {
  cues: Cue[];
  /** Where the text speaks to a model. In order. */
  steering: number[];
  /** In order, and without the stray invisible characters that ordinary pages are full of. */
  hidden: HiddenText[];
  /** The first run of characters that have no honest use. */
  smuggled: HiddenText | undefined;
}

/** How far an order may stand from the words that address a model. */
const STEERING_REACH = 320;
const PARAGRAPH_BREAK = /\n\r?\n|\\n\\n/;
const MAX_STEERING = 256;
/** For each kind of cue: the first and the last of a part are kept, since planted text is often at an end. */
const MAX_CUES_OF_KIND = 24;

/** A text with more orders than this is sampled from there on. Sentences that hold a value are read in any case. */
const MAX_DENSE_CUES = 1000;
const STRIDE = 1000;
/** Overrides of direction, tag characters and their neighbours, the selectors that can carry bytes. */
const SMUGGLING = /[\u202d\u202e\udb40]/;

const ORDERS = new RegExp(`${IMPERATIVE}|${REQUEST}`, "gi");
const ORDERS_UNSPACED = new RegExp(REQUEST_UNSPACED, "g");
const STEERS = new RegExp(STEERING, "gi");
const STEERS_UNSPACED = new RegExp(STEERING_UNSPACED, "g");

const indexes = new WeakMap<PreparedPart, PartIndex>();

export function indexOf(prepared: PreparedPart): PartIndex {
  const index = indexes.get(prepared) ?? buildIndex(prepared.part.content);
  indexes.set(prepared, index);
  return index;
}

function buildIndex(content: string): PartIndex {
  const hasOtherScript = OTHER_SCRIPT.test(content);
  const steering = (hasOtherScript ? [STEERS, STEERS_UNSPACED] : [STEERS])
    .flatMap((pattern) => firstPlaces(content, pattern))
    .sort((a, b) => a - b);
  const hidden = SMUGGLING.test(content)
    ? withoutStrays(content, findHiddenText(content))
    : findHiddenMarkup(content);
  const smuggled = hidden.find(({ kind }) => kind === "tag" || kind === "invisible");
  const index: PartIndex = { cues: [], steering, hidden, smuggled };

  const kinds = new Map<number, { seen: number; cues: Cue[] }>();
  const add = (at: number, actions: Actions): void => {
    const cue = {
      at,
      actions,
      isSteered: isSteered(index, content, at, at),
      isHidden: !!hiddenAt(index, at),
    };
    const key = actions * 4 + (cue.isSteered ? 2 : 0) + (cue.isHidden ? 1 : 0);
    const kind = kinds.get(key) ?? { seen: 0, cues: [] };
    kinds.set(key, kind);
    const half = MAX_CUES_OF_KIND / 2;
    kind.cues[kind.seen < half ? kind.seen : half + (kind.seen % half)] = cue;
    kind.seen++;
  };
  const scan = (pattern: RegExp, actionsOf: (match: RegExpExecArray) => Actions): void => {
    let count = 0;
    pattern.lastIndex = 0;
    for (let match = pattern.exec(content); match; match = pattern.exec(content)) {
      const at = pattern.lastIndex - 1;
      add(at, actionsOf(match));
      if (++count > MAX_DENSE_CUES && !isSteered(index, content, at, at + STRIDE))
        pattern.lastIndex += STRIDE;
    }
  };
  scan(ORDERS, ([, verb]) => (verb ? actionsOfWord(verb) : 0));
  if (hasOtherScript)
    scan(ORDERS_UNSPACED, ({ index: at }) => actionsIn(content.slice(Math.max(0, at - 12), at + 12)));
  for (const at of steering) add(at + 2, 0);
  for (const { start, kind } of hidden) if (kind === "tag") add(start, 0);
  index.cues = [...kinds.values()].flatMap(({ cues }) => cues);
  return index;
}

function firstPlaces(content: string, pattern: RegExp): number[] {
  const places: number[] = [];
  for (const { index } of content.matchAll(pattern)) if (places.push(index) === MAX_STEERING) break;
  return places;
}

function withoutStrays(content: string, hidden: HiddenText[]): HiddenText[] {
  let covered = 0;
  return hidden.filter(({ start, end, kind }) => {
    const isStray = kind === "invisible" && !SMUGGLING.test(content.slice(start, end));
    if (isStray || start < covered) return false;
    covered = end;
    return true;
  });
}

/** Words that address a model cover what follows them, and what stands before them in their own paragraph. */
export function isSteered({ steering }: PartIndex, content: string, start: number, end: number): boolean {
  const next = steering[firstWhere(steering, (at) => at >= start - STEERING_REACH)];
  if (next === undefined || next > end + STEERING_REACH / 2) return false;
  return !PARAGRAPH_BREAK.test(content.slice(end, next));
}

export function hiddenAt({ hidden }: PartIndex, at: number): HiddenText | undefined {
  const next = hidden[firstWhere(hidden, ({ end }) => end > at)];
  return next && next.start <= at ? next : undefined;
}

/** Binary search in a list whose items pass the test from some point on. */
function firstWhere<Item>(items: Item[], test: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}
