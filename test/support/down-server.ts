import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** An address at which every request is cut off, until the test ends. */
export async function downUrl() {
  const down = createServer((request) => request.socket.destroy()).listen(0, "127.0.0.1");
  await once(down, "listening");
  onTestFinished(() => void down.close());
  return `http://127.0.0.1:${down.address().port}`;
}
