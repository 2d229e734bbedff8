import { setTimeout as sleep } from "node:timers/promises";

/** A server need not announce a change, so its list is trusted for this long. */
const FRESH_MS = 5000;
/** How long a list of several servers waits for one of them. */
const PATIENCE_MS = 1500;

/** One of a server's lists. */
export class Listing<Item> {
  #known: Item[] = [];
  #reading?: Promise<Item[]>;
  /** Endless while the server has yet to answer, so that a hung one is asked once. */
  #freshUntil = 0;
  /** Set when a list went out without waiting. None waits again until the server has answered. */
  #isLate = false;

  constructor(
    private readonly read: () => Promise<Item[]>,
    private readonly onLateChange: () => void,
  ) {}

  forget(): void {
    this.#reading = undefined;
  }

  /** Waits for the server. With `fresh`, the answer is to a request that is no older than this one. */
  current({ fresh = false } = {}): Promise<Item[]> {
    if (this.#reading && !fresh && Date.now() < this.#freshUntil) return this.#reading;
    const reading: Promise<Item[]> = this.read().then(
      (items) => {
        if (this.#reading && this.#reading !== reading) return items;
        const isNews = this.#isLate && JSON.stringify(items) !== JSON.stringify(this.#known);
        [this.#known, this.#isLate, this.#freshUntil] = [items, false, Date.now() + FRESH_MS];
        if (isNews) this.onLateChange();
        return items;
      },
      (error) => {
        if (this.#reading === reading) this.forget();
        throw error;
      },
    );
    [this.#reading, this.#freshUntil] = [reading, Number.POSITIVE_INFINITY];
    return reading;
  }

  /** What the server says in time, or else what it last said. Without `waits`, there is no time. */
  async soon({ fresh = false, waits = true } = {}): Promise<Item[]> {
    const reading = this.current({ fresh: fresh && !this.#isLate }).catch(() => undefined);
    const inTime =
      waits &&
      !this.#isLate &&
      (await Promise.race([reading, sleep(PATIENCE_MS, undefined, { ref: false })]));
    if (inTime) return inTime;
    if (Date.now() >= this.#freshUntil || this.#freshUntil === Number.POSITIVE_INFINITY) this.#isLate = true;
    return this.#known;
  }
}
