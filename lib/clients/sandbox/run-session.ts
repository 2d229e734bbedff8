import { randomUUID } from "node:crypto";
import { announce } from "@/lib/clients/hook/announce";
import type { Login } from "@/lib/clients/hook/login";
import { Refused, request } from "@/lib/clients/hook/request";
import type { Call, Outcome, SubmittedCall } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { OwnKey } from "@/lib/core/schema/key";
import type { PartInput } from "@/lib/core/schema/part";
import type { OpenedSession } from "@/lib/core/schema/session";

/** Short enough for the idle limits of common proxies. */
const POLL_SECONDS = 25;
/** How long a run's exit waits for the server. */
const FAREWELL_MS = 2000;
const SHOWN_COMMAND_LENGTH = 2000;
/** How much of what the agent has read lately goes with a call. */
const RECENT = { parts: 200, characters: 1_000_000 };

/** The gate or a person said no, or nobody said yes in time. */
export class NotApproved extends Error {
  constructor(readonly call: Call) {
    const state = call.cancel_cause ? `${call.status} (${call.cancel_cause})` : call.status;
    const advice = `The policy must give the agent "${call.agent}" the tool ${call.tool}, as the Claude Code starter does. Add it, and start the run again.`;
    const sentences = [
      `The call to ${call.tool} was ${state}.`,
      ...call.reasons.map(({ message }) => message),
      call.decision === "DENY_TOOL" && advice,
      call.comment && `The reviewer's note: ${call.comment}`,
    ];
    super(sentences.filter(Boolean).join(" "));
  }
}

export interface CallOptions {
  /** Stated besides `run`. */
  facts?: JsonObject;
  /** Called after an approval. The call is redeemed only if they are still the same. */
  loadFactsAgain?(): Promise<JsonObject>;
  /** Withdraws the call. */
  signal?: AbortSignal;
  /** Whether the caller will act on a reviewer's edit. Otherwise an edited call is withdrawn. */
  editable?: boolean;
  onPending?(call: Call): void;
}

/** One run as the server knows it. Its session is opened when first needed, and again when it has expired. */
export class Run {
  readonly id: string = randomUUID();
  readonly command: string;
  readonly #ending = new AbortController();
  /** Aborted when the command has exited. */
  readonly signal: AbortSignal = this.#ending.signal;
  readonly #unfinished = new Set<Promise<unknown>>();
  #session?: Promise<string>;
  readonly #unsent: PartInput[] = [];

  constructor(
    readonly login: Login,
    readonly workspace: string,
    command: string,
  ) {
    const isLong = command.length > SHOWN_COMMAND_LENGTH;
    this.command = isLong ? `${command.slice(0, SHOWN_COMMAND_LENGTH).toWellFormed()}…` : command;
  }

  /** The session's id. */
  session(): Promise<string> {
    this.#session ??= this.#open().catch((error) => {
      this.#session = undefined;
      throw error;
    });
    return this.#session;
  }

  async #open(): Promise<string> {
    const { login, command, workspace } = this;
    // A key that is bound to a principal may speak for no other.
    const own = await request<OwnKey>(login, "GET /keys/self");
    const principal = { ...login.principal, id: own.principal ?? login.principal.id };
    // Untrusted: a script may have put the command together, and a URL in trusted text would need no approval.
    // It is not worded as an order, which the risk rating would take for a planted one.
    const body = { principal, intent: `Sandbox for ${command} in ${workspace}`, trigger: "external" };
    return (await request<OpenedSession>(login, "POST /sessions", { body })).id;
  }

  /** Tries again in a new session if this one has expired, but not if someone has ended it. */
  async inSession<Result>(work: (sessionId: string) => Promise<Result>): Promise<Result> {
    const used = this.session();
    try {
      return await work(await used);
    } catch (error) {
      if (!(error instanceof Refused && error.reason === "expired")) throw error;
      if (this.#session === used) this.#session = undefined;
      return work(await this.session());
    }
  }

  /** Keeps what the agent has read for the reviewer of the run's next call. It is never trusted, so it allows nothing. */
  noteRead({ content, source, type }: PartInput): void {
    const unsent = this.#unsent;
    unsent.push({ id: randomUUID(), content, source, type, authority: "untrusted_data" });
    let characters = unsent.reduce((sum, part) => sum + part.content.length, 0);
    while (unsent.length > RECENT.parts || (characters > RECENT.characters && unsent.length > 1))
      characters -= unsent.shift()?.content.length ?? 0;
  }

  /** Sources only inform the reviewer, so a session that is full goes on without them. */
  async #sendSources(): Promise<void> {
    const body = { parts: this.#unsent.splice(0) };
    if (body.parts.length === 0) return;
    await this.inSession((session) =>
      request(this.login, `POST /sessions/${session}/provenance`, { body }),
    ).catch((error) => {
      if (!(error instanceof Refused)) throw error;
    });
  }

  /** Submits a call, waits for its decision and redeems it. It returns only if the call's `args` may be acted on now. */
  call(tool: string, args: JsonObject, options: CallOptions = {}): Promise<Call> {
    return this.track(this.#obtain(tool, args, options));
  }

  /** Tells the audit log how a redeemed call went. */
  report(call: Call, outcome: Outcome): void {
    const body = { outcomes: [{ call_id: call.id, ...outcome }] };
    this.track(request(this.login, "POST /outcomes", { body })).catch(() => {});
  }

  /** Withdraws the calls that still wait, and ends the session. */
  async end(): Promise<void> {
    this.#ending.abort(new Error("The run has ended."));
    const session = this.#session;
    if (!session) return;
    const farewell = async (): Promise<void> => {
      await Promise.allSettled(this.#unfinished);
      await request(this.login, `DELETE /sessions/${await session}`);
    };
    const late = new Promise((resolve) => setTimeout(resolve, FAREWELL_MS).unref());
    await Promise.race([farewell().catch(() => {}), late]);
  }

  /** The end of the run waits a moment for this work. */
  track<Result>(work: Promise<Result>): Promise<Result> {
    this.#unfinished.add(work);
    return work.finally(() => this.#unfinished.delete(work));
  }

  async #obtain(tool: string, args: JsonObject, options: CallOptions): Promise<Call> {
    const { login, id, command, workspace } = this;
    const signal = AbortSignal.any([this.signal, ...(options.signal ? [options.signal] : [])]);
    signal.throwIfAborted();
    const facts = { ...options.facts, run: { id, command, workspace } };
    const body = { tool, args, facts, redeem: randomUUID() };
    await this.#sendSources();
    // The signal does not cut this short: only its answer says which call to withdraw.
    const submitted = await this.inSession((session) =>
      request<SubmittedCall>(login, `POST /sessions/${session}/calls`, { body }),
    );
    if (submitted.redemption) return submitted;
    let call: Call = submitted;
    try {
      if (call.status === "pending") {
        announce(call, { stderr: true });
        options.onPending?.(call);
      }
      while (call.status === "pending") {
        const waitMs = 1000 * POLL_SECONDS;
        call = await request(login, `GET /calls/${call.id}?wait=${POLL_SECONDS}`, { waitMs, signal });
      }
      signal.throwIfAborted();
      if (call.status !== "approved") throw new NotApproved(call);
      if (call.edited && !options.editable) throw new Error(`A call to ${tool} cannot be edited.`);
      const now = { ...((await options.loadFactsAgain?.()) ?? facts), run: facts.run };
      const redemption = { confirmation_id: call.confirmation_id, tool, args: call.args, facts: now };
      await request(login, "POST /confirmations/redeem", { body: redemption, key: randomUUID() });
      return call;
    } catch (error) {
      if (!(error instanceof NotApproved)) await request(login, `DELETE /calls/${call.id}`).catch(() => {});
      throw error;
    }
  }
}
