import type { Searchable } from "./prepare-part";
import { forEachToken } from "./tokens";

/** A node of an Aho-Corasick automaton over token hashes. Most have one child, so that one needs no map. */
class State<Value> {
  firstHash = -1;
  first: State<Value> | undefined = undefined;
  others: Map<number, State<Value>> | undefined = undefined;
  fallback: State<Value> = this;
  /** The nearest state along the fallbacks at which values end. */
  shorter: State<Value> | undefined = undefined;
  values: Value[] | undefined = undefined;

  constructor(readonly depth: number) {}

  child(hash: number): State<Value> | undefined {
    return hash === this.firstHash ? this.first : this.others?.get(hash);
  }

  grow(hash: number): State<Value> {
    const child = new State<Value>(this.depth + 1);
    if (this.first) {
      this.others ??= new Map();
      this.others.set(hash, child);
    } else {
      this.firstHash = hash;
      this.first = child;
    }
    return child;
  }
}

const FILTER_MASK = 1023;

/** Looks for many values in one pass over a text. It compares hashes, so the caller confirms each find. */
export class ValueFinder<Value extends { text: string }> {
  private readonly root = new State<Value>(0);
  /** Lets the scan skip, without a map look-up, most tokens that start no value. */
  private readonly mayStart = new Uint8Array(FILTER_MASK + 1);

  constructor(values: Iterable<Value>) {
    for (const value of values) {
      let state = this.root;
      forEachToken(value.text, (hash, start) => {
        if (start === 0) this.mayStart[hash & FILTER_MASK] = 1;
        state = state.child(hash) ?? state.grow(hash);
      });
      state.values ??= [];
      state.values.push(value);
    }
    this.linkFallbacks();
  }

  /** Once `visit` answers false for a value, this finder reports it no more, in any text. */
  scan({ hashes, starts }: Searchable, visit: (value: Value, start: number, end: number) => boolean): void {
    const { root, mayStart } = this;
    let state = root;
    for (let index = 0; index < hashes.length; index++) {
      const hash = hashes[index] as number;
      if (state === root && mayStart[hash & FILTER_MASK] === 0) continue;
      state = this.advance(state, hash);
      for (let hit = state.values ? state : nextHit(state); hit; hit = nextHit(hit)) {
        const start = starts[index + 1 - hit.depth] as number;
        const wanted = hit.values?.filter((value) => visit(value, start, starts[index + 1] as number));
        hit.values = wanted?.length ? wanted : undefined;
      }
    }
  }

  private advance(from: State<Value>, hash: number): State<Value> {
    for (let state = from; ; state = state.fallback) {
      const next = state.child(hash);
      if (next || state === this.root) return next ?? state;
    }
  }

  private linkFallbacks(): void {
    const queue = [this.root];
    const link = (parent: State<Value>, hash: number, child: State<Value>): void => {
      child.fallback = parent === this.root ? parent : this.advance(parent.fallback, hash);
      child.shorter = child.fallback.values ? child.fallback : child.fallback.shorter;
      queue.push(child);
    };
    for (const state of queue) {
      if (state.first) link(state, state.firstHash, state.first);
      if (state.others) for (const [hash, child] of state.others) link(state, hash, child);
    }
  }
}

/** Unlinks the states whose values are no longer wanted, so that each is passed over once. */
function nextHit<Value>(state: State<Value>): State<Value> | undefined {
  while (state.shorter && !state.shorter.values) state.shorter = state.shorter.shorter;
  return state.shorter;
}
