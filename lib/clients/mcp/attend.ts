import { unescape as unescapeText } from "node:querystring";
import {
  type InputRequiredResult,
  LOG_LEVEL_META_KEY,
  type LoggingLevel,
  type Progress,
  ProtocolError,
  ProtocolErrorCode,
  type RequestId,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { type Ask, InputNeeded, LONGEST_ANSWER_MS, Unchecked, type Waiter } from "./exchange";

const PROGRESS_EVERY_MS = 5000;
/** Progress must rise. By so little, the server's own figures still do when they follow. */
const LEAST_PROGRESS = 2 ** -20;
const INTENT = { key: "countersign/intent", header: "countersign-intent", longest: 65_536 };

export interface AttendOptions {
  waitMs: number;
  era: "legacy" | "modern";
  /** Over HTTP a 2025 client without a session cancels in a request of its own, which another `Server` answers. */
  inFlight?: Set<{ id: RequestId; isCancelled: boolean }>;
}

/** The user's request, from the two places that a client's program writes and its model does not. */
export function statedIntent({ mcpReq, http }: ServerContext): string | undefined {
  const header = http?.req?.headers.get(INTENT.header);
  // A header holds bytes. These are UTF-8, with or without percent escapes.
  const stated =
    mcpReq._meta?.[INTENT.key] ?? (header ? unescapeText(Buffer.from(header, "latin1").toString()) : "");
  if (typeof stated !== "string" || stated.length > INTENT.longest) {
    const message = `${INTENT.key} must be text of at most ${INTENT.longest} characters.`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  return stated.trim() || undefined;
}

/** Asks a 2025 client, on the stream of one of its requests. */
export function askWithin({ mcpReq }: ServerContext): Ask {
  return (question, signal) => mcpReq.send(question, Unchecked, { signal, timeout: LONGEST_ANSWER_MS });
}

/** Does the work of a request that may have to wait, for a person or for a server. */
export async function attend<Result>(
  context: ServerContext,
  { waitMs, era, inFlight }: AttendOptions,
  work: (waiter: Waiter) => Promise<Result>,
): Promise<Result | InputRequiredResult> {
  const { mcpReq, http } = context;
  const intent = statedIntent(context);
  const request = { id: mcpReq.id, isCancelled: false };
  const isGone = (): boolean =>
    request.isCancelled || mcpReq.signal.aborted || http?.req?.signal.aborted === true;
  const progressToken = mcpReq._meta?.progressToken;
  let last = Number.NEGATIVE_INFINITY;
  const report = ({ progress, ...rest }: Progress): void => {
    if (progressToken === undefined || isGone()) return;
    last = Math.max(progress, last + LEAST_PROGRESS);
    mcpReq
      .notify({ method: "notifications/progress", params: { ...rest, progressToken, progress: last } })
      .catch(() => {});
  };
  const timer = setInterval(report, Math.min(PROGRESS_EVERY_MS, Math.max(100, waitMs / 4)), {
    progress: 0,
    message: "Waiting for approval or for the tool",
  });
  const onProgress = (progress: Progress): void => {
    clearInterval(timer);
    report(progress);
  };
  const state = mcpReq.requestState();
  inFlight?.add(request);
  try {
    return await work({
      deadline: Date.now() + waitMs,
      isGone,
      intent,
      ask: era === "legacy" ? askWithin(context) : undefined,
      resumed: state === undefined ? undefined : { state, replies: mcpReq.inputResponses ?? {} },
      onProgress: progressToken === undefined ? undefined : onProgress,
      onLog: ({ level, data, logger }) => void mcpReq.log(level, data, logger).catch(() => {}),
      logLevel: (mcpReq.envelope as Record<string, LoggingLevel> | undefined)?.[LOG_LEVEL_META_KEY],
    });
  } catch (error) {
    if (error instanceof InputNeeded) return error.result;
    throw error;
  } finally {
    // A call that goes on keeps its outcome for the next request.
    request.isCancelled = true;
    clearInterval(timer);
    inFlight?.delete(request);
  }
}
