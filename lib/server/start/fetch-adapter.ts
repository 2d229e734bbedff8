import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { admissionOf } from "@/lib/server/api/admission";
import { dispatch } from "@/lib/server/api/dispatch";
import type { ApiReply, ApiRequest } from "@/lib/server/api/http";
import { problemReply } from "@/lib/server/api/problem";
import { readText } from "@/lib/server/api/read-request";
import { getRuntime } from "./start-runtime";

/** Left unread, a refused body would block the next request on its connection. */
function discardRest({ body }: Request): void {
  if (body && !body.locked) body.pipeTo(new WritableStream()).catch(() => {});
}

function fromFetch(request: Request): ApiRequest {
  const url = new URL(request.url);
  return {
    method: request.method,
    path: url.pathname,
    search: url.search,
    header: (name) => request.headers.get(name) ?? undefined,
    async readBody(take) {
      try {
        await request.body?.pipeTo(new WritableStream({ write: take }), { preventCancel: true });
      } finally {
        discardRest(request);
      }
    },
    signal: () => request.signal,
  };
}

function toResponse({ status, headers, body }: ApiReply): Response {
  if (body === null || typeof body === "string") return new Response(body, { status, headers });
  const stream = Readable.toWeb(Readable.from(body, { objectMode: false }));
  return new Response(stream as ReadableStream, { status, headers });
}

/** Serves the API from a Next route, for `next dev` and hosts that do not use the launcher. */
export async function handleFetch(request: Request): Promise<Response> {
  const reply = await dispatch(await getRuntime(), fromFetch(request));
  discardRest(request);
  return toResponse(reply);
}

/** The body of a sign-in form, or its refusal. next-auth would take any amount from anyone, for any time. */
export async function readSignInForm(request: Request): Promise<string | Response> {
  const admission = admissionOf(await getRuntime());
  // Signing in is the way to the kill switch.
  const ticket = admission.ticketFor("urgent");
  try {
    return await readText(fromFetch(request), true, (read) => admission.receive(ticket, read));
  } catch (error) {
    discardRest(request);
    return toResponse(problemReply(error, { id: randomUUID(), startedAt: performance.now() }));
  } finally {
    admission.leave(ticket);
  }
}
