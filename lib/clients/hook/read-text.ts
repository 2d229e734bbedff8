import { once } from "node:events";
import type { Readable } from "node:stream";

/** By events, since the first `for await` over a stream costs a short process a millisecond. */
export async function readText(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  stream.on("data", (chunk) => chunks.push(chunk));
  await once(stream, "end");
  return new TextDecoder().decode(Buffer.concat(chunks));
}
