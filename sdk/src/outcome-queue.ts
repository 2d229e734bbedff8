import { Background, type Warn } from "./background.js";
import { CountersignError } from "./errors.js";
import type { Transport } from "./transport.js";
import type { Outcome, ReportedOutcomes } from "./wire.js";

/** Together these stay below the size of a request, whatever JSON has to escape. */
const BATCH = 500;
export const SUMMARY_LENGTH = 2000;

/** Outcomes that the server has not stored yet. */
export class OutcomeQueue {
  readonly #queue: (Outcome & { call_id: string })[] = [];
  readonly #background: Background;
  #sending?: Promise<void>;

  constructor(
    private readonly transport: Transport,
    private readonly warn: Warn,
  ) {
    this.#background = new Background(() => this.flush(), warn);
  }

  /** Never rejects: a failed report must not hide the tool's result. */
  async report(call_id: string, { ok, summary }: Outcome, when: "now" | "soon"): Promise<void> {
    this.#queue.push({ call_id, ok, summary: summary?.slice(0, SUMMARY_LENGTH) });
    await this.#background[when]();
  }

  async flush(): Promise<void> {
    const last = this.#queue.at(-1);
    while (last && this.#queue.includes(last)) {
      this.#sending ??= this.#send().finally(() => {
        this.#sending = undefined;
      });
      await this.#sending;
    }
    if (this.#queue.length === 0) this.#background.cancel();
  }

  async #send(): Promise<void> {
    const outcomes = this.#queue.slice(0, BATCH);
    const answer = await this.transport.request<ReportedOutcomes>("POST", "/outcomes", {
      body: { outcomes },
    });
    this.#queue.splice(0, outcomes.length);
    for (const { call_id, code, detail } of answer.refused) {
      this.warn(new CountersignError(code, `The outcome of call ${call_id} was refused: ${detail}`));
    }
  }
}
