import { userInfo } from "node:os";
import { request } from "@/lib/clients/hook/request";
import { readConfig } from "@/lib/clients/mcp/config";
import { identify } from "@/lib/clients/mcp/identify";
import { Seat } from "@/lib/clients/mcp/seat";
import { serveHttp } from "@/lib/clients/mcp/serve-http";
import { serveOverStdio } from "@/lib/clients/mcp/serve-stdio";
import { StartupError } from "@/lib/shared/startup-error";
import { complain, printable } from "@/lib/shared/terminal";
import { Countersign } from "@/sdk/src";

interface ServeOptions {
  config: string;
  intent: string;
  principal?: string;
  wait: number;
  http?: number;
  host: string;
  allowHost?: string[];
  trustIntent?: boolean;
}

type Stop = () => Promise<void>;

async function start(options: ServeOptions): Promise<Stop> {
  const { intent, http, host } = options;
  if (!intent.trim()) throw new Error("--intent must say what the agent is for.");
  const servers = readConfig(options.config);
  const url = process.env.COUNTERSIGN_URL?.trim() || "http://localhost:3000";
  const key = process.env.COUNTERSIGN_KEY?.trim() ?? "";
  const own = await identify(url, key);
  if (!own) throw new Error(`Set COUNTERSIGN_KEY to an app key of the server at ${url}.`);
  const countersign = new Countersign({ url, key });
  const isRemote = http !== undefined;
  // Over stdio the client holds the gateway's own key, with which it could state any intent anyway.
  const trustsClient = !isRemote || options.trustIntent === true;
  const openSeat = async (principal: string, externalId?: string): Promise<Seat> => {
    const checkStanding = async (id: string, tool: string): Promise<void> => {
      const login = { url, key, principal: { id: principal } };
      const query = new URLSearchParams({ tool, wait: "0" });
      const { killed } = await request<{ killed: boolean }>(login, `GET /sessions/${id}/standing?${query}`);
      if (killed !== false) throw new Error("A kill switch is engaged.");
    };
    const terms = { countersign, intent, trustsClient, principal, externalId, checkStanding };
    const seat = new Seat(servers, terms, { isRemote });
    await seat.open();
    return seat;
  };
  const waitMs = options.wait * 1000;
  if (!isRemote) {
    const seat = await openSeat(options.principal ?? own.principal ?? userInfo().username);
    serveOverStdio(seat, waitMs);
    return () => seat.close();
  }

  if (options.principal)
    throw new Error("With --http each user's key names the principal: drop --principal.");
  const usersAgent = `${own.agent}-users`;
  const allowedHosts = (options.allowHost ?? []).map(
    (name) => new URL(`http://${name.replace(/^.*\/\//, "")}`).hostname,
  );
  const { port, close } = await serveHttp({
    port: http,
    host,
    allowedHosts,
    countersignUrl: url,
    usersAgent,
    waitMs,
    openSeat,
  });
  const address = `http://${host.includes(":") ? `[${host}]` : host}:${port}/mcp`;
  complain(`The gateway is ready at ${address} for keys of the agent "${usersAgent}".`);
  return close;
}

export async function serveMcp(options: ServeOptions): Promise<void> {
  const stop = await start(options).catch((error: Error) => {
    throw new StartupError(printable(error.message));
  });
  const exit = (): void => void stop().finally(() => process.exit(0));
  process.once("SIGINT", exit).once("SIGTERM", exit);
  if (options.http === undefined) process.stdin.once("end", exit);
}
