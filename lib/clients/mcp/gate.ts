import { ProtocolError } from "@modelcontextprotocol/client";
import { stringifyExact } from "@/lib/core/json/exact-json";
import type { ToolDefinition } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { NotApproved, RequestRefused, StillPending, type ToolContext } from "@/sdk/src";
import { contentOf } from "@/sdk/src/result-text";
import { forSdk, fromSdk } from "./exact-values";
import { type Exchange, Unanswered, type Waiter } from "./exchange";
import { textPart } from "./parts";
import { SharedCalls, type Step } from "./shared-calls";
import type { StandingSession } from "./standing-session";

/** The one run of an approved call. */
export interface Run {
  /** Whether a person was asked, so that time has passed. */
  waited: boolean;
  exchange: Exchange;
  /** Rejects if the call may no longer go on after a pause. */
  confirm(): Promise<void>;
}

export interface GatedRequest<Result> {
  tool: string;
  args: JsonObject;
  definition?: ToolDefinition;
  /** Gets the approved arguments. */
  run(args: JsonObject, run: Run): Promise<Result>;
  toParts(result: Result, args: JsonObject): PartInput[];
}

/** `notes` are for the model. Without a `result`, they say why. */
export interface Answer<Result> {
  result?: Result;
  notes: string[];
  /** What the run threw. */
  error?: Error;
}

type Outcome = Step & Answer<unknown> & { ranAt?: Date };

function notRun(error: unknown): Outcome {
  if (error instanceof StillPending) {
    const note = `Not run yet: a person must approve this call at ${error.call.review_url}\nShow the user this link. Then call again with exactly the same arguments, which continues this request and cannot run it twice.`;
    return { final: false, isPending: true, notes: [note] };
  }
  if (error instanceof NotApproved) return { final: true, notes: [error.forModel] };
  if (error instanceof RequestRefused && error.problem.code === "session_ended") {
    return { final: true, notes: ["Not run: a person has ended this session. Stop, and tell the user."] };
  }
  // The call may have been stored, so a retry keeps its key.
  return { final: false, notes: [`Not run: ${(error as Error).message}`] };
}

/** A result that cannot be taken apart is recorded whole, and still reaches the client. */
function partsOf<Result>(request: GatedRequest<Result>, result: Result, args: JsonObject): PartInput[] {
  try {
    return request.toParts(result, args);
  } catch {
    const { content, media_type } = contentOf(result);
    return [textPart({ source: request.tool, type: "tool_result" }, content, media_type)];
  }
}

/** Takes one user's requests through Countersign, and records what comes back. */
export class Gate {
  readonly #sharedCalls = new SharedCalls<Outcome>();
  /** Each held call, and the definition with which it was submitted. */
  readonly #held = new Map<string, { id: string; digest?: string }>();

  constructor(private readonly session: StandingSession) {}

  hasStarted(request: { tool: string; args: JsonObject }, waiter: Waiter): boolean {
    return this.#sharedCalls.hasStarted(request, waiter);
  }

  async pass<Result>(request: GatedRequest<Result>, waiter: Waiter): Promise<Answer<Result>> {
    const { outcome, isEarlier } = await this.#sharedCalls.join(request, waiter, (key, waitMs, exchange) =>
      this.#advance(request, { key, waitMs, exchange, intent: waiter.intent }),
    );
    const notes = [...outcome.notes];
    if (isEarlier && outcome.ranAt) {
      notes.unshift(
        `This call already ran at ${outcome.ranAt.toISOString()}, for a request that was cancelled or timed out. This is that run's result.`,
      );
    }
    return { result: outcome.result as Result | undefined, notes, error: outcome.error };
  }

  async #advance<Result>(
    request: GatedRequest<Result>,
    { key, waitMs, exchange, intent }: { key: string; waitMs: number; exchange: Exchange; intent?: string },
  ): Promise<Outcome> {
    const { tool, args, definition } = request;
    const { task } = exchange.first;
    const submitted = Promise.withResolvers<void>();
    const confirm = (): Promise<void> =>
      this.session.confirm(tool).catch((error: Error) => {
        throw new Unanswered(
          `Not finished: the call was stopped while it waited for input. ${error.message}`,
        );
      });
    let ran: Outcome | undefined;
    const run = async (given: JsonObject, { edited, fields }: ToolContext): Promise<void> => {
      submitted.resolve();
      exchange.hasStarted = true;
      if (fields) {
        const note = "Not run: the policy lists `fields` for this tool, which the gateway cannot filter.";
        ran = { final: true, notes: [note] };
        throw new Error(note);
      }
      const approved = fromSdk(given);
      const notes = edited
        ? [`A reviewer edited this call. It ran with these arguments instead: ${stringifyExact(approved)}`]
        : [];
      ran = { final: true, notes };
      try {
        const waited = this.#held.has(key);
        if (waited && this.#held.get(key)?.digest !== definition?.digest) throw new DefinitionChanged();
        const result = await request.run(approved, { waited, exchange, confirm });
        await this.session.record(partsOf(request, result, approved));
        ran = { final: true, notes, result, ranAt: new Date() };
      } catch (error) {
        const { message: words, data } = error as Error & { data?: unknown };
        const isDetailed = error instanceof ProtocolError && data !== undefined;
        const message = isDetailed ? `${words}\n${stringifyExact(data)}` : words;
        await this.session.record([textPart({ source: tool, type: "tool_result" }, message)]);
        const said = error instanceof DefinitionChanged ? [message] : [...notes, message];
        ran = { final: true, notes: said, error: error as Error };
        if (error instanceof Unanswered) throw error;
      }
      // The call's outcome says so; the server's own words are recorded already.
      if (!ran.result || (ran.result as { isError?: boolean }).isError) throw new Error("The tool failed.");
    };
    const onPending = ({ id, review_url }: { id: string; review_url?: string }): void => {
      submitted.resolve();
      task?.say(`A person must approve this call at ${review_url}`);
      if (!this.#held.has(key)) this.#held.set(key, { id, digest: definition?.digest });
    };
    const outcome = await this.session
      .use((session) => {
        const held = this.#held.get(key);
        const options = { waitMs, onPending, signal: task?.signal, toParts: () => [] };
        return held
          ? this.session.resume(held.id, run, options)
          : this.session
              .turnsOf(session)
              .within(intent, submitted.promise, () =>
                session.run({ tool, args: forSdk(args), definition, key, ...options }, run),
              );
      })
      .then(
        () => ran as Outcome,
        (error) => ran ?? notRun(error),
      );
    if (outcome.final) this.#held.delete(key);
    return outcome;
  }
}

export class DefinitionChanged extends Error {
  constructor() {
    super("Not run: the tool's description or schema changed while the call waited. Call again to ask anew.");
  }
}
