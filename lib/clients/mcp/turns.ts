import type { Session } from "@/sdk/src";

interface Turn {
  /** Left out for the operator's standing purpose. */
  stated?: string;
  opened: Promise<unknown>;
  hasFailed?: boolean;
  /** The calls that are on their way into it. */
  submits: Set<Promise<unknown>>;
}

/** Puts each of a session's calls into a turn with the request that came with it, also when calls overlap. */
export class Turns {
  #turn: Turn = { opened: Promise.resolve(), submits: new Set() };

  constructor(
    private readonly session: Session,
    private readonly terms: { intent: string; trustsClient: boolean },
  ) {}

  #open(stated: string | undefined): Turn {
    const { intent, trustsClient } = this.terms;
    const body =
      stated === undefined
        ? ({ intent, stated_by: "operator" } as const)
        : ({ intent: stated, trigger: trustsClient ? "user" : "external" } as const);
    const opened = Promise.allSettled(this.#turn.submits).then(() => this.session.openTurn(body));
    const turn: Turn = { stated, opened, submits: new Set() };
    opened.catch(() => {
      turn.hasFailed = true;
    });
    return turn;
  }

  /** `submitted` says that the call is stored, which may be long before `call` settles. */
  within<Result>(
    stated: string | undefined,
    submitted: Promise<void>,
    call: () => Promise<Result>,
  ): Promise<Result> {
    if (this.#turn.stated !== stated || this.#turn.hasFailed) this.#turn = this.#open(stated);
    const { opened, submits } = this.#turn;
    const result = opened.then(call);
    const submit: Promise<unknown> = Promise.race([submitted, result.catch(() => {})]).then(() =>
      submits.delete(submit),
    );
    submits.add(submit);
    return result;
  }
}
