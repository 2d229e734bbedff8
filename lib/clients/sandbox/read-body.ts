import type { IncomingMessage } from "node:http";

/** The text that a sandboxed program has posted to its supervisor. */
export async function readBody(request: IncomingMessage, mostBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= mostBytes) chunks.push(chunk);
  }
  if (bytes > mostBytes) throw new Error(`The supervisor takes at most ${mostBytes / 2 ** 20} MiB at once.`);
  return Buffer.concat(chunks).toString();
}
