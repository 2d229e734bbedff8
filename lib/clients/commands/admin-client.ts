import type { Command } from "commander";
import type { Problem } from "@/lib/core/schema/common";
import { CommandError, EXIT } from "@/lib/shared/terminal";

const TIMEOUT_MS = 60_000;
const EXIT_BY_STATUS: Record<number, number> = {
  400: EXIT.invalid,
  412: EXIT.conflict,
  413: EXIT.invalid,
  422: EXIT.invalid,
};

export interface ServerOptions {
  url?: string;
  key?: string;
}

export function withServerOptions(command: Command): Command {
  return command
    .option("--url <url>", "the server (default: COUNTERSIGN_URL)")
    .option("--key <key>", "an admin key (default: COUNTERSIGN_KEY, which other users cannot see)");
}

interface AdminRequest {
  method?: "GET" | "POST" | "PUT";
  body?: unknown;
  headers?: Record<string, string>;
}

/** `path` is under /api/v1. Anything but a success throws a `CommandError`. */
export interface AdminClient {
  send(path: string, request?: AdminRequest): Promise<Response>;
  json<Answer>(path: string, request?: AdminRequest): Promise<Answer>;
}

function unavailable(message: string): CommandError {
  return new CommandError(message, EXIT.unavailable);
}

export function adminClient(options: ServerOptions): AdminClient {
  const url = (options.url ?? process.env.COUNTERSIGN_URL ?? "").trim();
  const key = (options.key ?? process.env.COUNTERSIGN_KEY ?? "").trim();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw unavailable("Set COUNTERSIGN_URL or --url to the server's address, as in https://example.com.");
  }
  // Checked here because fetch would quote a malformed key in its error.
  if (!/^[!-~]+$/.test(key)) throw unavailable("Set COUNTERSIGN_KEY or --key to an admin key.");
  const { origin } = new URL(url);

  async function read<Answer>(response: Response): Promise<Answer> {
    return response.json().catch(() => {
      throw unavailable(`${origin} did not answer as Countersign does (HTTP ${response.status}).`);
    });
  }

  async function send(path: string, { method, body, headers }: AdminRequest = {}): Promise<Response> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(new Error("no answer in time")), TIMEOUT_MS);
    const response = await fetch(`${origin}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
      redirect: "error",
      signal: late.signal,
    })
      .catch((error: Error) => {
        throw unavailable(`Could not reach ${origin}: ${(error.cause as Error)?.message || error.message}.`);
      })
      .finally(() => clearTimeout(timer));
    if (response.ok) return response;
    const { detail = "" } = await read<Problem>(response);
    const hint = response.status === 403 ? " This command needs an admin key." : "";
    const message = `The server refused (HTTP ${response.status}): ${detail}${hint}`;
    throw new CommandError(message, EXIT_BY_STATUS[response.status] ?? EXIT.unavailable);
  }

  return { send, json: async (path, request) => read(await send(path, request)) };
}
