import { Unreachable } from "./errors.js";

export type Warn = (error: Error) => void;

const SOON_MS = 100;
const AGAIN_MS = 2000;

/** Runs `flush` shortly after it is asked for, so that one request carries what has gathered. */
export class Background {
  #timer?: ReturnType<typeof setTimeout>;
  #isFailing = false;

  constructor(
    private readonly flush: () => Promise<void>,
    private readonly warn: Warn,
  ) {}

  /** The timer keeps the process alive, which is what flushes before a natural exit. */
  soon(): void {
    if (this.#timer?.hasRef()) return;
    this.cancel();
    this.#timer = setTimeout(() => this.now(), SOON_MS);
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Never rejects. During an outage it goes on trying, but no longer keeps the process alive. */
  async now(): Promise<void> {
    this.cancel();
    try {
      await this.flush();
      this.#isFailing = false;
    } catch (error) {
      if (!this.#isFailing) this.warn(error as Error);
      this.#isFailing = true;
      if (error instanceof Unreachable) this.#timer ??= setTimeout(() => this.now(), AGAIN_MS).unref();
    }
  }
}
