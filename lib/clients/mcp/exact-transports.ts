// Puts the marks of exact-values.ts on all that a transport reads, and takes them off all that it writes.
import type { ChildProcess } from "node:child_process";
import type { Writable } from "node:stream";
import type { FetchLike } from "@modelcontextprotocol/client";
import type { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { createParser } from "eventsource-parser";
import { withoutMarks } from "@/lib/core/json/exact-json";
import { markMessage } from "./exact-values";

/** The stdio transports offer no way to their text but these private fields. */
interface StdioInsides {
  _readBuffer: { append(chunk: Buffer): void; _maxBufferSize: number };
  _process?: ChildProcess;
}

type Rewrite = (json: string) => string;

function markLines(transport: object): void {
  const buffer = (transport as StdioInsides)._readBuffer;
  const append = buffer.append.bind(buffer);
  let [pending, bytes]: [Buffer[], number] = [[], 0];
  buffer.append = (chunk) => {
    const end = chunk.lastIndexOf("\n") + 1;
    if (end > 0) {
      const lines = Buffer.concat([...pending, chunk.subarray(0, end)]).toString();
      [pending, bytes] = [[], 0];
      append(Buffer.from(lines.split("\n").map(markMessage).join("\n")));
    }
    pending.push(chunk.subarray(end));
    bytes += chunk.length - end;
    if (bytes <= buffer._maxBufferSize) return;
    [pending, bytes] = [[], 0];
    throw new Error(`A message is longer than the limit of ${buffer._maxBufferSize} bytes.`);
  };
}

/** Each write is one whole message. */
function unmarkWrites(stream: Writable): void {
  const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
  stream.write = (chunk: unknown, ...rest: unknown[]) =>
    write(typeof chunk === "string" ? withoutMarks(chunk) : chunk, ...rest);
}

/** Changes the instance: the client would not probe a subclass in a process of its own. */
export function exactChild(transport: StdioClientTransport): StdioClientTransport {
  markLines(transport);
  const start = transport.start.bind(transport);
  transport.start = async () => {
    await start();
    const input = (transport as unknown as StdioInsides)._process?.stdin;
    if (input) unmarkWrites(input);
  };
  return transport;
}

/** For this process's own standard input and output. */
export function exactStdio(transport: StdioServerTransport): StdioServerTransport {
  markLines(transport);
  unmarkWrites(process.stdout);
  return transport;
}

function eventRewriter(rewrite: Rewrite): Transformer<string, string> {
  let parser: ReturnType<typeof createParser>;
  return {
    start(output) {
      parser = createParser({
        onComment: (comment) => output.enqueue(`: ${comment}\n\n`),
        onRetry: (retry) => output.enqueue(`retry: ${retry}\n`),
        onEvent({ id, event, data }) {
          const head = `${event ? `event: ${event}\n` : ""}${id === undefined ? "" : `id: ${id}\n`}`;
          output.enqueue(`${head}data: ${rewrite(data).replaceAll("\n", "\ndata: ")}\n\n`);
        },
      });
    },
    transform: (text) => parser.feed(text),
  };
}

function wholeRewriter(rewrite: Rewrite): Transformer<string, string> {
  const pieces: string[] = [];
  return {
    transform: (text) => void pieces.push(text),
    flush: (output) => output.enqueue(rewrite(pieces.join(""))),
  };
}

function rewritten(response: Response, rewrite: Rewrite): Response {
  const { body, status, statusText, url, redirected } = response;
  const type = response.headers.get("content-type") ?? "";
  const isStream = /text\/event-stream/i.test(type);
  if (!body || !(isStream || /json/i.test(type))) return response;
  const headers = new Headers(response.headers);
  headers.delete("content-length");
  const changed = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new TransformStream((isStream ? eventRewriter : wholeRewriter)(rewrite)))
    .pipeThrough(new TextEncoderStream());
  return Object.defineProperties(new Response(changed, { status, statusText, headers }), {
    url: { value: url },
    redirected: { value: redirected },
  });
}

/** For a transport to a server. Its sign-in goes the same way, and is left as it is. */
export function exactFetch(send: FetchLike = fetch): FetchLike {
  return async (url, init) => {
    const sent = typeof init?.body === "string" ? { ...init, body: withoutMarks(init.body) } : init;
    return rewritten(await send(url, sent), (json) =>
      json.includes('"jsonrpc"') ? markMessage(json) : json,
    );
  };
}

interface Handler<Options> {
  fetch(request: Request, options?: Options): Promise<Response>;
}

/** A request's signal stops following its source once the request that owns that source is collected. */
const sources = new WeakMap<Request, Request>();

/** For the HTTP endpoint that clients reach. */
export function exactHandler<Options>(handler: Handler<Options>): Handler<Options> {
  return {
    async fetch(request, options) {
      const { url, method, headers, signal } = request;
      const body = method === "POST" ? markMessage(await request.text()) : undefined;
      const marked = body === undefined ? request : new Request(url, { method, headers, signal, body });
      sources.set(marked, request);
      return rewritten(await handler.fetch(marked, options), withoutMarks);
    },
  };
}
