import { addAbortListener } from "node:events";
import http from "node:http";
import type { Socket } from "node:net";
import { type Duplex, pipeline, setDefaultHighWaterMark } from "node:stream";
import { SUPERVISOR_HOST } from "../supervisor";
import { type Destinations, Unreachable } from "./destinations";

export const MOST_CONNECTIONS = 1024;
/** These speak of one connection, so they stop at the proxy. */
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|upgrade)$/;
const BUFFERED_BYTES = 256 * 1024;
const TEXT = "text/plain; charset=utf-8";

export interface ProxyOptions {
  destinations: Pick<Destinations, "connect">;
  /** Gets the requests for the supervisor's reserved name. */
  serve: http.RequestListener;
  onRefusal(message: string): void;
  /** Needed where the proxy listens on a port, which other users of the machine can reach. */
  password?: string;
}

function endToEnd(headers: http.IncomingHttpHeaders): http.OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** A tunnel does not say what it will carry, so it counts as HTTPS on every port but HTTP's own. */
export function tunnelTarget(authority: string): URL | null {
  const [, port] = /^(?:[\w.-]+|\[[\da-f:.]+\]):(\d{1,5})$/i.exec(authority) ?? [];
  return port ? URL.parse(`${Number(port) === 80 ? "http" : "https"}://${authority}`) : null;
}

function answer(response: http.ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": TEXT, connection: "close" }).end(`${text}\n`);
}

function answerTunnel(client: Duplex, status: number, text: string): void {
  const head = `HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\ncontent-type: ${TEXT}\r\nconnection: close`;
  client.end(`${head}\r\n\r\n${text}\n`, () => client.destroy());
}

/** An HTTP proxy, not yet listening. It does not speak SOCKS, so such a client is disconnected. */
export function createProxy({ destinations, serve, onRefusal, password }: ProxyOptions): http.Server {
  // Pausing after each 64 KB would set the pace of a download.
  setDefaultHighWaterMark(false, BUFFERED_BYTES);
  // A held upload has not been read yet, and waits as long as its call does.
  const proxy = http.createServer({ requestTimeout: 0, headersTimeout: 60_000 });
  proxy.maxConnections = MOST_CONNECTIONS;
  const supervisor = http.createServer(serve);

  function isOurs({ headers }: http.IncomingMessage): boolean {
    const given = Buffer.from(headers["proxy-authorization"]?.split(" ")[1] ?? "", "base64").toString();
    return password === undefined || given.endsWith(`:${password}`);
  }

  /** The connection lasts until `client` closes or a cut ends both. */
  async function open(
    url: URL,
    client: Duplex | http.ServerResponse,
    refuse: (status: number, text: string) => void,
  ): Promise<Socket | undefined> {
    const left = new AbortController();
    client.once("close", () => left.abort(new Error("The command stopped waiting.")));
    try {
      const { socket, cut } = await destinations.connect(url, left.signal);
      const onCut = addAbortListener(cut, () => {
        socket.destroy();
        client.destroy();
      });
      addAbortListener(left.signal, () => {
        onCut[Symbol.dispose]();
        // What the client sent last may still be on its way.
        if (socket.writableEnded && !socket.writableFinished) addAbortListener(cut, () => socket.destroy());
        else socket.destroy();
      });
      return socket.on("error", () => client.destroy());
    } catch (error) {
      const isDown = error instanceof Unreachable;
      const text = `Countersign ${isDown ? "could not reach" : "refused a connection to"} ${url.origin}. ${(error as Error).message}`;
      if (!isDown && !left.signal.aborted) onRefusal(text);
      refuse(isDown ? 502 : 403, text);
      return undefined;
    }
  }

  proxy.on("connect", async (request: http.IncomingMessage, client: Duplex, head: Buffer) => {
    client.on("error", () => {});
    if (!isOurs(request)) return answerTunnel(client, 407, "This proxy serves one sandbox.");
    const url = tunnelTarget(request.url ?? "");
    if (!url) return answerTunnel(client, 400, "A tunnel's target must be a host and a port.");
    const isSupervisor = url.hostname === SUPERVISOR_HOST;
    const socket = isSupervisor ? undefined : await open(url, client, answerTunnel.bind(null, client));
    if (!isSupervisor && !socket) return;
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    if (socket) {
      socket.write(head);
      client.pipe(socket).pipe(client);
    } else {
      client.unshift(head);
      supervisor.emit("connection", client);
    }
  });

  proxy.on("request", async (request, response) => {
    if (!isOurs(request)) return answer(response, 407, "This proxy serves one sandbox.");
    const url = URL.parse(request.url ?? "");
    if (url?.protocol !== "http:") return answer(response, 400, "Send an http:// URL, or open a tunnel.");
    const path = url.pathname + url.search;
    if (url.hostname === SUPERVISOR_HOST) return serve(Object.assign(request, { url: path }), response);
    const socket = await open(url, response, answer.bind(null, response));
    if (!socket) return;
    const fail = (error: Error): void => answer(response, 502, `${url.origin} failed: ${error.message}`);
    try {
      // Another `Host` could reach another site behind the same address.
      const headers = { ...endToEnd(request.headers), host: url.host };
      const sent = http.request({ method: request.method, path, headers, createConnection: () => socket });
      sent.on("error", fail).on("response", (received) => {
        try {
          response.writeHead(received.statusCode ?? 502, endToEnd(received.headers)).flushHeaders();
          pipeline(received, response, () => {});
        } catch (error) {
          fail(error as Error);
        }
      });
      request.pipe(sent);
    } catch (error) {
      fail(error as Error);
    }
  });
  return proxy;
}
