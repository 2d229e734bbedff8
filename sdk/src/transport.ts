import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { CountersignError, RequestRefused, Unreachable } from "./errors.js";
import { holdsExact, NUMBERS_HEADER, readJson, writeExact } from "./exact-json.js";
import type { Problem } from "./wire.js";

export interface Connection {
  /** `COUNTERSIGN_URL`, or else http://localhost:3000. */
  url?: string;
  /** An app key, or an executor key for `redeem`. `COUNTERSIGN_KEY` by default. */
  key?: string;
  /** The time for one request with its retries, apart from waiting for a person. 10,000 by default. */
  timeoutMs?: number;
}

interface Sending {
  body?: object;
  /** Makes the body anew for each retry. If it throws, the request fails with that error. */
  renewBody?: () => Promise<object>;
  idempotencyKey?: string;
  signal?: AbortSignal;
  /** How long the server may hold the request on purpose. */
  holdMs?: number;
  /** Keep retrying until this time, however often it fails. */
  until?: number;
}

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

function badSetting(message: string): CountersignError {
  return new CountersignError("bad_setting", message);
}

function baseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw badSetting(
      "Countersign's URL must start with http:// or https:// and hold no user name or password.",
    );
  }
  return url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, "");
}

function retryAfterMs(header: string | null): number {
  if (!header) return 0;
  return Math.max(0, (/^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0);
}

function parseObject(text: string, isExact: boolean): object | undefined {
  try {
    const value: unknown = isExact ? readJson(text) : JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Sends requests to one server. Every request that the SDK makes is safe to repeat. */
export class Transport {
  readonly url: string;
  readonly #authorization: string;
  readonly #timeoutMs: number;
  /** The failures that are worth a retry, and the pause that the server asked for. */
  readonly #pauses = new WeakMap<Error, number>();

  constructor({ url, key = process.env.COUNTERSIGN_KEY, timeoutMs = 10_000 }: Connection) {
    this.url = baseUrl(url ?? (process.env.COUNTERSIGN_URL?.trim() || "http://localhost:3000"));
    if (!key?.trim()) throw badSetting("Countersign needs a key: pass `key`, or set COUNTERSIGN_KEY.");
    if (!/^[!-~]+$/.test(key.trim()))
      throw badSetting("Countersign's key holds a space or a stray character.");
    if (!(timeoutMs > 0)) throw badSetting("`timeoutMs` must be a positive number.");
    this.#authorization = `Bearer ${key.trim()}`;
    this.#timeoutMs = timeoutMs;
  }

  request<Answer>(method: string, path: string, sending: Sending = {}): Promise<Answer> {
    const { idempotencyKey, renewBody, signal, holdMs = 0, until = 0 } = sending;
    const attemptMs = Math.min(this.#timeoutMs + holdMs, LONGEST_TIMER_MS);
    const deadline = Math.max(Date.now() + attemptMs, until);
    const initFor = (body?: object, isExact = holdsExact(body)): RequestInit => ({
      method,
      redirect: "manual",
      body: JSON.stringify(body, isExact ? writeExact : undefined),
      headers: {
        authorization: this.#authorization,
        "content-type": "application/json",
        ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
        ...(isExact && { [NUMBERS_HEADER]: "exact" }),
      },
    });
    let init = initFor(sending.body);
    const timeLeft = (): number => Math.max(1, Math.min(attemptMs, deadline - Date.now()));
    const attempt = async (number: number): Promise<Answer> => {
      if (renewBody && number > 1) {
        init = initFor(await renewBody());
        signal?.throwIfAborted();
      }
      return this.#attempt(path, init, timeLeft(), signal) as Promise<Answer>;
    };
    return pRetry(attempt, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: 50,
      maxTimeout: 2000,
      randomize: true,
      maxRetryTime: deadline - Date.now(),
      signal,
      shouldRetry: async ({ error, attemptNumber }) => {
        const pause = this.#pauses.get(error);
        if (pause === undefined || Date.now() + pause >= deadline) return false;
        if (attemptNumber > 4 && Date.now() >= until) return false;
        return sleep(pause, true, { signal });
      },
    });
  }

  async #attempt(path: string, init: RequestInit, timeMs: number, signal?: AbortSignal): Promise<object> {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(new Error("it did not answer in time")), timeMs);
    const abort = (): void => stop.abort();
    signal?.addEventListener("abort", abort);
    let response: Response;
    let body: object | undefined;
    try {
      response = await fetch(`${this.url}/api/v1${path}`, { ...init, signal: stop.signal });
      body = parseObject(await response.text(), response.headers.has(NUMBERS_HEADER));
    } catch (cause) {
      const error = cause as Error & { cause?: { message?: string; code?: string } };
      const reason = error.cause?.message || error.cause?.code || error.message;
      const failure = new Unreachable(this.url, reason, { cause });
      this.#pauses.set(failure, 0);
      throw failure;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
    if (response.status === 204) return {};
    if (response.ok && body) return body;
    const failure = this.#failure(response.status, body);
    if (response.status >= 500 || response.status === 429 || response.status === 408) {
      this.#pauses.set(failure, retryAfterMs(response.headers.get("retry-after")));
    }
    throw failure;
  }

  #failure(status: number, problem: Partial<Problem> | undefined): CountersignError {
    if (status >= 300 && status < 400) {
      return new Unreachable(this.url, "it redirects, and the key is sent nowhere else. Use the final URL.");
    }
    if (typeof problem?.code !== "string" || typeof problem.detail !== "string") {
      return new Unreachable(this.url, `the answer (HTTP ${status}) is not from its API`);
    }
    return status >= 500 ? new Unreachable(this.url, problem.detail) : new RequestRefused(problem as Problem);
  }
}
