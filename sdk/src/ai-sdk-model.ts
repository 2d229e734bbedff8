import { gateway, type LanguageModel } from "ai";
import { anyPiece } from "./ai-sdk-messages.js";
import { type Piece, type System, toolPiece, unvouched } from "./history.js";

/** The fields of a model's content and stream parts that matter here, which all versions of the specification share. */
interface AnswerPart {
  type: string;
  toolCallId?: string;
  toolName?: string;
  providerExecuted?: boolean;
  result?: unknown;
}

interface Request {
  prompt: { role: string; content: unknown }[];
}

interface Model {
  doGenerate(request: Request): PromiseLike<{ content: AnswerPart[] }>;
  doStream(request: Request): PromiseLike<{ stream: ReadableStream<AnswerPart> }>;
}

/** A call that pauses its run is never taken. */
const KEPT_CALLS = 1000;

/** What a model read in the step of each tool call, and no message shows: its instructions and a provider's results. */
export class StepWatcher {
  readonly #byCall = new Map<string, (() => Piece[])[]>();

  constructor(readonly system: System) {}

  /** Undefined if no watched model made the call. */
  foundFor(toolCallId: string): Piece[] | undefined {
    return this.#byCall.get(toolCallId)?.flatMap((found) => found());
  }

  forget(toolCallId: string): void {
    this.#byCall.delete(toolCallId);
  }

  watch(given: LanguageModel): LanguageModel {
    const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
    const model = (typeof given === "string" ? provider.languageModel(given) : given) as unknown as Model;
    const watched: Model = {
      doGenerate: async (request) => {
        const answer = await model.doGenerate(request);
        answer.content.forEach(this.#readStep(request));
        return answer;
      },
      doStream: async (request) => {
        const answer = await model.doStream(request);
        const read = this.#readStep(request);
        const reader = new TransformStream<AnswerPart, AnswerPart>({
          transform(part, parts) {
            read(part);
            parts.enqueue(part);
          },
        });
        return { ...answer, stream: answer.stream.pipeThrough(reader) };
      },
    };
    // `wrapLanguageModel` of version 6 would pass an older model off as a newer one.
    return new Proxy(model, {
      get: (_, key) => Reflect.get(Object.hasOwn(watched, key) ? watched : model, key),
    }) as unknown as LanguageModel;
  }

  #readStep({ prompt }: Request): (part: AnswerPart) => void {
    const pieces = prompt.flatMap(({ role, content }) =>
      role === "system" ? unvouched(String(content), this.system) : [],
    );
    const unanswered = new Map<string, Piece>();
    const found = (): Piece[] => [...pieces, ...unanswered.values()];
    return (part) => {
      const { type, toolCallId = "", toolName } = part;
      if (type === "source") pieces.push(anyPiece("source", part));
      if (type === "tool-result") {
        pieces.push(anyPiece(toolName, part.result));
        unanswered.delete(toolCallId);
      }
      if (type !== "tool-call") return;
      if (part.providerExecuted) {
        unanswered.set(toolCallId, toolPiece(toolName, "(the provider has not shown this tool's result)"));
        return;
      }
      // Runs that share a model can reuse an id, and then the call counts as having read what both did.
      this.#byCall.set(toolCallId, [...(this.#byCall.get(toolCallId) ?? []).slice(-KEPT_CALLS), found]);
      if (this.#byCall.size > KEPT_CALLS) this.forget(this.#byCall.keys().next().value as string);
    };
  }
}
