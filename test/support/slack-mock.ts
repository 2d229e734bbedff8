import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { z } from "zod";

const textOf = (max: number) =>
  z.object({ type: z.enum(["plain_text", "mrkdwn"]), text: z.string().min(1).max(max) });
const Blocks = z
  .array(
    z.union([
      z.object({ type: z.literal("section"), text: textOf(3000) }),
      z.object({ type: z.literal("context"), elements: z.array(textOf(3000)).min(1).max(10) }),
    ]),
  )
  .max(50);

type Fields = Record<string, string>;
type Fault = { status?: number; error?: string; retryAfter?: number };
type Found = { user: { id: string } };
export type Posted = { channel: string; ts: string; at: number; fields: Fields; updates: Fields[] };

/** A post to a user lands in a conversation that has an id of its own. */
const idOf = (channel: string) =>
  channel.startsWith("#") ? `C${channel.slice(1).toUpperCase()}` : channel.replace(/^U/, "D");

/** Slack's Web API and one incoming webhook on loopback, with the limits that Slack documents. */
export async function startSlackMock(token: string) {
  const messages: Posted[] = [];
  const requests: { at: number; body: string }[] = [];
  /** What was refused for breaking a limit. */
  const violations: string[] = [];
  /** Each answers one request. */
  const faults: Fault[] = [];
  const state = { isDown: false, mayLookUp: true };
  /** User ids by email address. */
  const people = new Map<string, string>();

  function violation(error: string, more: Fault = {}): Fault {
    violations.push(error);
    return { error, ...more };
  }

  function handle(method: string, fields: Fields): Fault | Posted | Found {
    if (method === "users.lookupByEmail") {
      if (!state.mayLookUp) return { error: "missing_scope" };
      const id = people.get(fields.email);
      return id ? { user: { id } } : { error: "users_not_found" };
    }
    const channel = idOf(fields.channel ?? "CHOOK");
    const isUpdate = method === "chat.update";
    if (channel === "CMISSING") return { error: "channel_not_found" };
    if (!Blocks.safeParse(JSON.parse(fields.blocks)).success) return violation("invalid_blocks");
    if (fields.blocks.length > 13_200) return violation("msg_blocks_too_long");
    if (!fields.text || fields.text.length > (isUpdate ? 4000 : 40_000)) return violation("msg_too_long");
    if (isUpdate) {
      const message = messages.find((one) => one.channel === fields.channel && one.ts === fields.ts);
      message?.updates.push(fields);
      return message ?? violation("message_not_found");
    }
    const at = Date.now();
    if (messages.some((one) => one.channel === channel && at - one.at < 1000)) {
      return violation("ratelimited", { status: 429, retryAfter: 1 });
    }
    const ts = `1700000000.${String(messages.length + 1).padStart(5, "0")}0`;
    const message = { channel, ts, at, fields, updates: [] };
    messages.push(message);
    return message;
  }

  const http = createServer(async (request, response) => {
    const body = await text(request);
    if (state.isDown) return response.destroy();
    const isHook = request.url.startsWith("/services/");
    const json = isHook && JSON.parse(body);
    const fields = json
      ? { ...json, blocks: JSON.stringify(json.blocks) }
      : Object.fromEntries(new URLSearchParams(body));
    requests.push({ at: Date.now(), body: JSON.stringify(fields) });
    const isKnown = isHook || request.headers.authorization === `Bearer ${token}`;
    const result: Fault | Posted | Found =
      faults.shift() ??
      (isKnown ? handle(request.url.replace("/api/", ""), fields) : { error: "invalid_auth" });
    if ("user" in result) return response.end(JSON.stringify({ ok: true, ...result }));
    if ("ts" in result) {
      return response.end(
        isHook ? "ok" : JSON.stringify({ ok: true, channel: result.channel, ts: result.ts }),
      );
    }
    response.writeHead(result.status ?? 200, result.retryAfter ? { "retry-after": result.retryAfter } : {});
    response.end(isHook ? result.error : JSON.stringify({ ok: false, error: result.error }));
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;

  return {
    apiUrl: `${origin}/api/`,
    hookUrl: `${origin}/services/T0/B0/hook-secret`,
    messages,
    requests,
    violations,
    faults,
    state,
    people,
    /** The messages that link to a call. */
    about: (call: { id: string }) => messages.filter(({ fields }) => fields.blocks.includes(call.id)),
    stop: () => http.close().closeAllConnections(),
  };
}
