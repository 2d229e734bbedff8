import { randomUUID } from "node:crypto";
import type { JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { type Countersign, RequestRefused, type RunOptions, type Session, type Tool } from "@/sdk/src";
import { Turns } from "./turns";

export interface SessionTerms {
  countersign: Countersign;
  principal: string;
  /** The operator's standing purpose, for calls with which the client states no request. */
  intent: string;
  /** Whether a request that the client states vouches for values, as a user's own words do. */
  trustsClient: boolean;
  /** Rejects if the session has ended, or a kill switch covers the tool. */
  checkStanding(sessionId: string, tool: string): Promise<void>;
  /** Lets a restarted gateway find the session of a client that has kept its context. */
  externalId?: string;
}

/** Each round stores at least a request's worth of parts, so this is far more than any backlog needs. */
const MOST_ROLL_OVERS = 20;

function isUsedUp(error: unknown): boolean {
  return error instanceof RequestRefused && ["expired", "full"].includes(error.problem.reason ?? "");
}

/** A Countersign session that rolls over when it expires or is full, but not when someone has ended it. */
export class StandingSession {
  #session?: Promise<Session>;
  /** Held until its successor has taken over the parts that it could not store. */
  #usedUp?: Session;
  /** Parts that came while there was no session. They go ahead of the next call. */
  readonly #unplaced: PartInput[] = [];
  readonly #turns = new WeakMap<Session, Turns>();
  readonly principal: string;

  constructor(private readonly terms: SessionTerms) {
    this.principal = terms.principal;
  }

  current(): Promise<Session> {
    this.#session ??= this.#open().catch((error) => {
      this.#session = undefined;
      throw error;
    });
    return this.#session;
  }

  async #open(): Promise<Session> {
    const { countersign, principal, intent, externalId } = this.terms;
    const body = {
      principal: { id: principal },
      intent,
      stated_by: "operator",
      refresh_tools: true,
      continues: this.#usedUp?.id,
      external_id: externalId,
    } as const;
    const open = (more: { intent_id?: string }): Promise<Session> =>
      countersign.openSession({ ...body, ...more }, { rollsOver: true });
    if (!externalId || this.#usedUp) return open({});
    // A session that a restart finds full has no room for a new turn, and rolls over with its first call.
    return open({ intent_id: randomUUID() }).catch((error) =>
      isUsedUp(error) ? open({}) : Promise.reject(error),
    );
  }

  async use<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    for (let rollOvers = 0; ; rollOvers++) {
      const used = this.current();
      const session = await used;
      session.addParts(this.#unplaced.splice(0));
      try {
        return await work(session);
      } catch (error) {
        if (!isUsedUp(error) || rollOvers === MOST_ROLL_OVERS) throw error;
        if (this.#session === used) [this.#session, this.#usedUp] = [undefined, session];
      }
    }
  }

  /** Takes up a waiting call, which stays in the session that it was submitted to. */
  resume(callId: string, run: Tool<JsonObject, void>, options: RunOptions<void, JsonObject>): Promise<void> {
    return this.terms.countersign.resume(callId, run, options);
  }

  turnsOf(session: Session): Turns {
    return this.#turns.getOrInsertComputed(session, () => new Turns(session, this.terms));
  }

  async confirm(tool: string): Promise<void> {
    await this.use(({ id }) => this.terms.checkStanding(id, tool));
  }

  /** The parts reach the server no later than the next call does. This never fails, since a tool may have run. */
  async record(parts: PartInput[]): Promise<void> {
    await this.current().then(
      (session) => session.addParts(parts),
      () => this.#unplaced.push(...parts),
    );
  }

  async flush(): Promise<void> {
    if (this.#session) await this.use((session) => session.flush()).catch(() => {});
  }
}
