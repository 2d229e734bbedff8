import { hash } from "node:crypto";

/** A repeatable stream. Each party has its own, so one's timing does not change another's choices. */
export class Random {
  private drawn = 0;

  constructor(
    private readonly seed: number,
    private readonly name: string,
  ) {}

  between(low: number, high: number): number {
    const bytes = hash("sha256", `${this.seed}/${this.name}/${this.drawn++}`, "buffer");
    return low + ((high - low) * bytes.readUInt32BE()) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.between(0, items.length))] as Item;
  }

  /** Deals every item once, in a random order, before any comes again. */
  deck<Item>(items: readonly Item[]): () => Item {
    let left: Item[] = [];
    return () => {
      if (left.length === 0) left = [...items];
      return left.splice(Math.floor(this.between(0, left.length)), 1)[0] as Item;
    };
  }
}
