interface Queued<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Starting without the rest of a burst lets the database work while this thread does. */
const ENOUGH_TO_START = 12;
const MOST_ITEMS = 256;
const MOST_CHARACTERS = 4 * 1024 * 1024;

/** Hands over together what arrives together, or while the last batch is running, so that one flush serves all. */
export class Batcher<Item, Result> {
  private readonly queue: Queued<Item, Result>[] = [];
  private isRunning = false;

  /** `run` gives a result for each item, in order. */
  constructor(
    private readonly run: (items: Item[]) => Promise<Result[]>,
    private readonly bounds: { most?: number; charactersOf?(item: Item): number } = {},
  ) {}

  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.queue.push({ item, resolve, reject });
      if (this.queue.length === ENOUGH_TO_START) void this.start();
      else if (this.queue.length === 1) setImmediate(() => this.start());
    });
  }

  private takeBatch(): Queued<Item, Result>[] {
    const { most = MOST_ITEMS, charactersOf } = this.bounds;
    let [taken, characters] = [0, 0];
    for (const { item } of this.queue) {
      characters += charactersOf?.(item) ?? 0;
      if (++taken === most || characters > MOST_CHARACTERS) break;
    }
    return this.queue.splice(0, taken);
  }

  private async start(): Promise<void> {
    if (this.isRunning || this.queue.length === 0) return;
    this.isRunning = true;
    const batch = this.takeBatch();
    try {
      const results = await this.run(batch.map(({ item }) => item));
      for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
    } catch (error) {
      // Those behind would each wait out the same time-out in turn.
      for (const { reject } of [...batch, ...this.queue.splice(0)]) reject(error);
    }
    this.isRunning = false;
    if (this.queue.length >= ENOUGH_TO_START) void this.start();
    else setImmediate(() => this.start());
  }
}
