import { userInfo } from "node:os";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { readConfig } from "@/lib/clients/mcp/config";
import { createFront } from "@/lib/clients/mcp/front";
import { Gateway } from "@/lib/clients/mcp/gateway";
import { identify } from "@/lib/clients/mcp/identify";
import { serveHttp } from "@/lib/clients/mcp/serve-http";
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
}

type Stop = () => Promise<void>;

async function overStdio(gateway: Gateway, waitMs: number): Promise<Stop> {
  await gateway.start().catch(async (error) => {
    await gateway.close();
    throw error;
  });
  if ((await gateway.listTools()).length === 0) {
    complain("The policy gives this key's agent none of these tools. `countersign mcp import` drafts them.");
  }
  serveStdio(() => {
    const front = createFront(gateway, { waitMs });
    gateway.onToolsChanged = () => void front.sendToolListChanged().catch(() => {});
    return front;
  });
  return () => gateway.close();
}

async function start(options: ServeOptions): Promise<Stop> {
  const { intent, http, host } = options;
  if (!intent.trim()) throw new Error("--intent must say what the agent is for.");
  const servers = readConfig(options.config);
  const url = process.env.COUNTERSIGN_URL?.trim() || "http://localhost:3000";
  const key = process.env.COUNTERSIGN_KEY?.trim() ?? "";
  const own = await identify(url, key);
  if (!own) throw new Error(`Set COUNTERSIGN_KEY to an app key of the server at ${url}.`);
  const countersign = new Countersign({ url, key });
  const gatewayFor = (principal: string, externalId?: string): Gateway =>
    new Gateway(servers, { countersign, intent, principal, externalId });
  const waitMs = options.wait * 1000;
  if (http === undefined) {
    return overStdio(gatewayFor(options.principal ?? own.principal ?? userInfo().username), waitMs);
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
    gatewayFor,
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
