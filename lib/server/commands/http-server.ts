import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { Settings } from "@/lib/server/config/settings";
import { StartupError } from "@/lib/shared/startup-error";

/** Longer than the 60 s for which proxies keep an idle connection, so that they never reuse a closed one. */
const KEEP_ALIVE_MS = 75_000;
/** Under the 10 s that container runtimes allow between SIGTERM and SIGKILL. */
const DRAIN_MS = 5_000;
/** Many agents reconnect at once after a restart. */
const BACKLOG = 4096;

type Address = Pick<Settings, "host" | "port">;

export async function listen(address: Address, handler: RequestListener): Promise<Server> {
  // These limit how long a request may take to arrive. Nothing limits the answer, which may be a long poll.
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS, headersTimeout: 30_000, requestTimeout: 120_000 },
    handler,
  );
  try {
    await once(server.listen({ host: address.host, port: address.port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    throw new StartupError(explain(cause as NodeJS.ErrnoException, address), { cause });
  }
  return server;
}

/** Takes no new connections, and lets the requests under way finish. */
export async function stopListening(server: Server): Promise<void> {
  const sweep = setInterval(() => server.closeIdleConnections(), 20);
  const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await once(server.close(), "close");
  clearInterval(sweep);
  clearTimeout(cutOff);
}

function explain(error: NodeJS.ErrnoException, { host, port }: Address): string {
  switch (error.code) {
    case "EADDRINUSE":
      return `Port ${port} on ${host} is already in use. Stop the program that holds it, or set PORT to another.`;
    case "EACCES":
      return `This user may not listen on port ${port}. Set PORT to 1024 or above.`;
    default:
      return `Cannot listen on ${host} (${error.message}). Set HOST to an address of this machine, or to 0.0.0.0 for all.`;
  }
}
