import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { hostHeaderValidation, originValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, localhostAllowedHostnames } from "@modelcontextprotocol/server";
import { LIMITS } from "@/lib/core/limits";
import { complain } from "@/lib/shared/terminal";
import { createFront } from "./front";
import type { Gateway } from "./gateway";
import { identify } from "./identify";

export interface HttpOptions {
  port: number;
  host: string;
  /** Names besides loopback's by which clients reach the gateway. */
  allowedHosts: string[];
  countersignUrl: string;
  /** Not the gateway's own agent: a key of that one could add trusted text to the gateway's sessions. */
  usersAgent: string;
  waitMs: number;
  gatewayFor(principal: string, externalId: string): Gateway;
}

interface Seat {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  close(): Promise<void>;
}

function refuse(response: ServerResponse, status: number, message: string): void {
  const challenge = status === 401 ? { "www-authenticate": "Bearer" } : {};
  response.writeHead(status, { "content-type": "application/json", ...challenge });
  response.end(JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message } }));
}

async function openSeat(gateway: Gateway, waitMs: number): Promise<Seat> {
  await gateway.start().catch(async (error) => {
    await gateway.close();
    throw error;
  });
  const options = { waitMs, inFlight: new Set<never>() };
  const limit = { maxRequestBodySize: LIMITS.requestBytes };
  const handler = createMcpHandler(() => createFront(gateway, options), limit);
  gateway.onToolsChanged = () => handler.notify.toolsChanged();
  return {
    handle: toNodeHandler(handler, limit),
    async close() {
      await handler.close();
      await gateway.close();
    },
  };
}

/** Each user's key has a session and connections of its own, and is checked with every request. */
export async function serveHttp(options: HttpOptions): Promise<{ port: number; close(): Promise<void> }> {
  const hostnames = [...localhostAllowedHostnames(), ...options.allowedHosts];
  const checks = [hostHeaderValidation(hostnames), originValidation(hostnames)];
  const seats = new Map<string, Promise<Seat>>();

  function seatOf(lineId: string, principal: string): Promise<Seat> {
    const seat =
      seats.get(lineId) ??
      openSeat(options.gatewayFor(principal, `mcp:${lineId}`), options.waitMs).catch((error) => {
        seats.delete(lineId);
        throw error;
      });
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
    await (await seatOf(user.line_id, user.principal)).handle(request, response);
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error: Error) => {
      complain(error.message);
      if (response.headersSent) response.destroy();
      else refuse(response, 503, "The gateway cannot reach Countersign or its servers. Its log says which.");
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
