import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { hostHeaderValidation, originValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { localhostAllowedHostnames } from "@modelcontextprotocol/server";
import { LIMITS } from "@/lib/core/limits";
import { complain } from "@/lib/shared/terminal";
import { exactHandler } from "./exact-transports";
import { HttpSeat } from "./http-seat";
import { identify } from "./identify";
import type { Seat } from "./seat";

/** How often the key behind a response that stays open is checked again. */
const RECHECK_MS = 30_000;

export interface HttpOptions {
  port: number;
  host: string;
  /** Names besides loopback's by which clients reach the gateway. */
  allowedHosts: string[];
  countersignUrl: string;
  /** Not the gateway's own agent: a key of that one could add trusted text to the gateway's sessions. */
  usersAgent: string;
  waitMs: number;
  openSeat(principal: string, externalId: string): Promise<Seat>;
}

function refuse(response: ServerResponse, status: number, message: string): void {
  const challenge = status === 401 ? { "www-authenticate": "Bearer" } : {};
  response.writeHead(status, { "content-type": "application/json", ...challenge });
  response.end(JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message } }));
}

/** Each user's key has a session and connections of its own, and is checked with every request. */
export async function serveHttp(options: HttpOptions): Promise<{ port: number; close(): Promise<void> }> {
  const hostnames = [...localhostAllowedHostnames(), ...options.allowedHosts];
  const checks = [hostHeaderValidation(hostnames), originValidation(hostnames)];
  const seats = new Map<string, Promise<HttpSeat>>();

  function seatOf(lineId: string, principal: string): Promise<HttpSeat> {
    const seat =
      seats.get(lineId) ??
      options.openSeat(principal, `mcp:${lineId}`).then(
        (opened) => new HttpSeat(opened, options.waitMs),
        (error) => {
          seats.delete(lineId);
          throw error;
        },
      );
    seats.set(lineId, seat);
    return seat;
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!checks.every((check) => check(request, response))) return;
    if (!/^\/mcp\/?(\?|$)/.test(request.url ?? "")) return refuse(response, 404, "The gateway is at /mcp.");
    const bearer = /^bearer +(.*)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    const user = await identify(options.countersignUrl, bearer);
    const wanted = `an app key of the agent "${options.usersAgent}" that is bound to a principal`;
    if (!user) return refuse(response, 401, `Send ${wanted}, as a bearer token.`);
    if (user.agent !== options.usersAgent || user.principal === null) {
      return refuse(response, 403, `This is not ${wanted}.`);
    }
    const seat = await seatOf(user.line_id, user.principal);
    if (response.closed) return;
    const recheck = setInterval(() => {
      identify(options.countersignUrl, bearer).then(
        (still) => still ?? response.destroy(),
        () => {},
      );
    }, RECHECK_MS);
    const closed = new Promise((resolve) => response.once("close", resolve)).then(() =>
      clearInterval(recheck),
    );
    const fetch = async (sent: Request): Promise<Response> => {
      const body: unknown =
        sent.method === "POST"
          ? await sent
              .clone()
              .json()
              .catch(() => undefined)
          : undefined;
      return seat.answer(sent, body, closed);
    };
    await toNodeHandler(exactHandler({ fetch }), { maxRequestBodySize: LIMITS.requestBytes })(
      request,
      response,
    );
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error: Error) => {
      complain(error.message);
      if (response.headersSent) response.destroy();
      else refuse(response, 503, "The gateway cannot reach Countersign.");
    });
  });
  await once(server.listen(options.port, options.host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await Promise.allSettled([...seats.values()].map(async (seat) => (await seat).close()));
    },
  };
}
