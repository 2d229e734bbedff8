import http from "node:http";
import type { Login } from "./login";
import { readText } from "./read-text";

const ANSWER_MS = 15_000;

/** The server's own refusal, which a retry would meet again. */
export class Refused extends Error {
  constructor(
    readonly code: string,
    detail: string,
    readonly reason?: string,
  ) {
    super(detail);
  }
}

interface Options {
  body?: object;
  key?: string;
  /** How long the server is asked to hold the answer. */
  waitMs?: number;
  signal?: AbortSignal;
  isRetry?: boolean;
}

/** One API request over `node:http`: loading `fetch` takes longer than Node.js takes to start. */
export async function request<Answer>(
  login: Login,
  route: `${"GET" | "POST" | "DELETE"} /${string}`,
  options: Options = {},
): Promise<Answer> {
  const { url, key } = login;
  const [method, path] = route.split(" ");
  const target = new URL(`/api/v1${path}`, url);
  const transport = target.protocol === "https:" ? (await import("node:https")).default : http;
  const headers = {
    authorization: `Bearer ${key}`,
    "content-type": "application/json",
    ...(options.key && { "idempotency-key": options.key }),
  };
  let status = 0;
  let answer: Answer & { code?: string; detail?: string; reason?: string };
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const timeout = ANSWER_MS + (options.waitMs ?? 0);
      const sent = transport.request(target, { method, headers, timeout, signal: options.signal }, resolve);
      sent.on("error", reject).on("timeout", () => sent.destroy(new Error("timed out")));
      sent.end(JSON.stringify(options.body));
    });
    status = response.statusCode ?? 0;
    const text = await readText(response);
    answer = JSON.parse(status === 204 ? "{}" : text);
  } catch (error) {
    options.signal?.throwIfAborted();
    const { code, message } = error as NodeJS.ErrnoException;
    // The server may have acted, and the idempotency key gets its answer again.
    if (code === "ECONNRESET" && options.key && !options.isRetry)
      return request(login, route, { ...options, isRetry: true });
    throw new Error(`No answer came from Countersign at ${target.origin} (${status || code || message}).`);
  }
  if (status >= 200 && status < 300) return answer;
  const detail = answer?.detail ?? `The server at ${target.origin} answered ${status}.`;
  throw status < 500 && status !== 429 && answer?.code
    ? new Refused(answer.code, detail, answer.reason)
    : new Error(detail);
}
