import { setMaxListeners } from "node:events";
import { request } from "@/lib/clients/hook/request";
import type { Run } from "../run-session";

const POLL_SECONDS = 10;

/** Learns at once when a kill switch, a revoked key or an ended session stops a tool for this run. */
export class Watch {
  /** True if the last that was heard from the server was a stop, or nothing. */
  isStopped = false;
  #standing?: Promise<AbortSignal>;

  constructor(
    private readonly run: Run,
    private readonly tool: string,
  ) {}

  /** Throws if the tool is stopped now. The signal is aborted once it is, or once the server cannot say. */
  standing(): Promise<AbortSignal> {
    this.#standing ??= this.#ask(0).then(
      () => this.#keepWatching(),
      (error) => {
        this.#stop();
        throw error;
      },
    );
    return this.#standing;
  }

  #keepWatching(): AbortSignal {
    const cut = new AbortController();
    setMaxListeners(0, cut.signal);
    this.isStopped = false;
    const poll = async (): Promise<never> => {
      for (;;) await this.#ask(POLL_SECONDS);
    };
    poll().catch((error) => {
      this.#stop();
      cut.abort(error);
    });
    return cut.signal;
  }

  /** Nothing polls meanwhile: the next connection asks again. */
  #stop(): void {
    this.isStopped = true;
    this.#standing = undefined;
  }

  async #ask(seconds: number): Promise<void> {
    const { login, signal } = this.run;
    const query = new URLSearchParams({ tool: this.tool, wait: String(seconds) });
    const { killed } = await this.run.inSession((id) =>
      request<{ killed: boolean }>(login, `GET /sessions/${id}/standing?${query}`, {
        waitMs: 1000 * seconds,
        signal,
      }),
    );
    if (killed !== false) throw new Error("A kill switch is engaged.");
  }
}
