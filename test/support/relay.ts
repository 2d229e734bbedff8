import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { freePort } from "@/scripts/lib/free-port";

/** Puts a database behind a relay that can go silent, like a frozen server, or away, like a stopped one. */
export async function startRelay(databaseUrl: string) {
  const target = new URL(databaseUrl);
  const sockets = new Set<Socket>();
  let frozen = false;
  function forward(from: Socket, to: Socket) {
    sockets.add(from);
    from
      .on("data", (data) => to.write(data))
      .on("error", () => {})
      .on("close", () => to.end());
    if (frozen) from.pause();
  }
  const relay = createServer((client) => {
    const server = connect(Number(target.port || 5432), target.hostname);
    forward(client, server);
    forward(server, client);
  });
  const port = await freePort();
  const start = () => once(relay.listen(port, "127.0.0.1"), "listening");
  function stop() {
    relay.close();
    for (const socket of sockets) socket.destroy();
  }
  function freeze(state: boolean) {
    frozen = state;
    for (const socket of sockets) socket[state ? "pause" : "resume"]();
  }
  await start();
  onTestFinished(stop);
  return { url: Object.assign(new URL(target), { host: `127.0.0.1:${port}` }).href, start, stop, freeze };
}
