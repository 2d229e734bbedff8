import { AppError } from "@/lib/core/errors";
import { NUMBERS_HEADER } from "@/lib/core/json/exact-json";
import { parseStrictJson } from "@/lib/core/json/parse-strict";
import { parseWith } from "@/lib/core/json/parse-with";
import { parseYaml } from "@/lib/core/json/parse-yaml";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import { giveWay } from "@/lib/server/store/give-way";
import { checkCounts } from "./count-values";
import type { Endpoint } from "./endpoint";
import type { ApiRequest } from "./http";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Runs `read`, which tells it of each chunk, and may give up on it before it ends. */
type Receive = (read: (onChunk: (bytes: number) => void) => Promise<void>) => Promise<void>;

function checkSize(bytes: number, isAnonymous: boolean): void {
  if (bytes > LIMITS.smallBodyBytes && isAnonymous) {
    throw new AppError("too_large", `This request may take at most ${LIMITS.smallBodyBytes / 1024} KiB.`);
  }
  if (bytes > LIMITS.requestBytes) {
    throw new AppError("too_large", `A request may take at most ${mebibytes(LIMITS.requestBytes)}.`);
  }
}

export async function readText(request: ApiRequest, isAnonymous: boolean, receive: Receive): Promise<string> {
  checkSize(Number(request.header("content-length")), isAnonymous);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  await receive((onChunk) =>
    request.readBody((chunk) => {
      bytes += chunk.length;
      checkSize(bytes, isAnonymous);
      onChunk(chunk.length);
      chunks.push(chunk);
    }),
  ).catch((error: unknown) => {
    // The connection may stay open, and would keep them in memory.
    chunks.length = 0;
    throw error;
  });
  try {
    return utf8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks, bytes));
  } catch {
    throw new AppError("malformed", "The request's body is not valid UTF-8.");
  }
}

export async function readBody(request: ApiRequest, endpoint: Endpoint, receive: Receive): Promise<unknown> {
  if (!endpoint.body) return undefined;
  const text = await readText(request, endpoint.who.includes("anyone"), receive);
  await giveWay(text.length);
  const isYaml = endpoint.acceptsYaml && /ya?ml/i.test(request.header("content-type") ?? "");
  // A policy has `args` too, and holds only doubles.
  const isExact = request.header(NUMBERS_HEADER) === "exact" && !endpoint.who.includes("admin_key");
  const body = isYaml ? parseYaml(text) : parseStrictJson(text, LIMITS.requestContainers, isExact);
  await giveWay(text.length);
  checkCounts(
    body,
    text.length,
    endpoint.who.includes("admin") ? LIMITS.adminRequestValues : LIMITS.requestValues,
  );
  return parseWith(endpoint.body, body);
}

export function readQuery(request: ApiRequest, endpoint: Endpoint): unknown {
  if (!endpoint.query) return undefined;
  const given = [...new URLSearchParams(request.search)].filter(([, value]) => value.trim() !== "");
  return parseWith(endpoint.query, Object.fromEntries(given));
}

export const IDEMPOTENCY_HEADER = { "Idempotency-Key": "A retry with the same key gets the first answer." };

/** Quoted, as the draft standard has it, or bare, as most clients send it. */
export function idempotencyKey(request: ApiRequest): string | undefined {
  const key = request.header("idempotency-key")?.replace(/^"(.*)"$/, "$1");
  if (key && key.length > 255)
    throw new AppError("malformed", "An Idempotency-Key has at most 255 characters.");
  return key || undefined;
}
