import { randomUUID } from "node:crypto";
import { LIMITS } from "@/lib/core/limits";
import type { PartInput } from "@/lib/core/schema/part";
import { type Countersign, RequestRefused, type Session } from "@/sdk/src";

export interface SessionTerms {
  countersign: Countersign;
  principal: string;
  intent: string;
  /** Lets a restarted gateway find the session of a client that has kept its context. */
  externalId?: string;
}

function hasExpired(error: unknown): boolean {
  return (
    error instanceof RequestRefused && error.code === "session_ended" && error.problem.reason === "expired"
  );
}

/** A Countersign session that is reopened when it expires, but not when someone has ended it. */
export class StandingSession {
  #session?: Promise<Session>;
  /** The model still holds these, so the next session starts with them. Oldest first. */
  readonly #recent = new Map<string, PartInput>();
  #recentBytes = 0;

  constructor(private readonly terms: SessionTerms) {}

  current(): Promise<Session> {
    this.#session ??= this.#open().catch((error) => {
      this.#session = undefined;
      throw error;
    });
    return this.#session;
  }

  async #open(): Promise<Session> {
    const { countersign, principal, intent, externalId } = this.terms;
    const session = await countersign.openSession({
      principal: { id: principal },
      intent,
      stated_by: "operator",
      ...(externalId && { external_id: externalId, intent_id: randomUUID(), refresh_tools: true }),
    });
    session.addParts([...this.#recent.values()]);
    return session;
  }

  async use<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    const used = this.current();
    try {
      return await work(await used);
    } catch (error) {
      if (!hasExpired(error)) throw error;
      if (this.#session === used) this.#session = undefined;
      return work(await this.current());
    }
  }

  /** The parts reach the server no later than the next call does. */
  async record(parts: PartInput[]): Promise<void> {
    for (const part of parts) {
      if (!this.#recent.delete(part.id)) this.#recentBytes += Buffer.byteLength(part.content);
      this.#recent.set(part.id, part);
    }
    // Half of the quota, so that the next session has room of its own.
    for (const [id, { content }] of this.#recent) {
      if (this.#recent.size <= LIMITS.sessionParts / 2 && this.#recentBytes <= LIMITS.sessionBytes / 2) break;
      this.#recent.delete(id);
      this.#recentBytes -= Buffer.byteLength(content);
    }
    (await this.current()).addParts(parts);
  }

  async flush(): Promise<void> {
    await this.#session?.then((session) => session.flush()).catch(() => {});
  }
}
