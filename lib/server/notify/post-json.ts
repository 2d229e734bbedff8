import { lookup } from "node:dns";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { pauseFor, SEND_TIMEOUT_MS } from "./failure";
import { isLinkLocal, LINK_LOCAL } from "./link-local";

const KEPT_CHARACTERS = 200;

export interface Reply {
  ok: boolean;
  status: number;
  pauseMs: number | undefined;
  /** The start of the body. */
  text: string;
}

/** Checks the very addresses that the socket will use, so a name cannot be pointed elsewhere after it was saved. */
const guardedLookup: LookupFunction = (hostname, options, done) =>
  lookup(hostname, options, (error, found, family) => {
    if (error) return done(error, "");
    const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
    if (!addresses.some(isLinkLocal)) return done(null, found, family);
    done(Object.assign(new Error(LINK_LOCAL), { code: "a link-local address" }), "");
  });

/** Follows no redirect. Throws if there is no answer. */
export async function postJson(
  url: string,
  message: { body: string; headers?: Record<string, string>; signal?: AbortSignal },
): Promise<Reply> {
  const timeout = AbortSignal.timeout(SEND_TIMEOUT_MS);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "Countersign", ...message.headers },
      lookup: guardedLookup,
      signal: message.signal ? AbortSignal.any([message.signal, timeout]) : timeout,
    };
    (url.startsWith("https:") ? httpsRequest : httpRequest)(url, options, resolve)
      .on("error", (error) => reject(timeout.aborted ? timeout.reason : error))
      .end(message.body);
  });
  let text = "";
  try {
    for await (const chunk of response.setEncoding("utf8")) {
      text += chunk;
      if (text.length > KEPT_CHARACTERS) break;
    }
  } catch {
    // The status has settled the matter, whatever becomes of the body.
  }
  const status = response.statusCode ?? 0;
  return {
    ok: status >= 200 && status < 300,
    status,
    pauseMs: pauseFor(response.headers["retry-after"]),
    text: text.slice(0, KEPT_CHARACTERS),
  };
}
