import { Readable } from "node:stream";
import { dispatch } from "@/lib/server/api/dispatch";
import { getRuntime } from "./start-runtime";

/** Serves the API from a Next route, for `next dev` and hosts that do not use the launcher. */
export async function handleFetch(request: Request): Promise<Response> {
  const url = new URL(request.url);
  const { status, headers, body } = await dispatch(await getRuntime(), {
    method: request.method,
    path: url.pathname,
    search: url.search,
    header: (name) => request.headers.get(name) ?? undefined,
    async readBody(take) {
      for await (const chunk of (request.body ?? []) as AsyncIterable<Uint8Array>) take(chunk);
    },
    signal: () => request.signal,
  });
  if (body === null || typeof body === "string") return new Response(body, { status, headers });
  const stream = Readable.toWeb(Readable.from(body, { objectMode: false }));
  return new Response(stream as ReadableStream, { status, headers });
}
