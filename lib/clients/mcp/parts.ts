import { hash } from "node:crypto";
import type { CallToolResult, ContentBlock, ReadResourceResult } from "@modelcontextprotocol/client";
import { digitsOf, stringifyExact } from "@/lib/core/json/exact-json";
import type { JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { describeBinary, OPAQUE, outlineOf } from "@/sdk/src/result-text";

/** Where some text came from. */
export interface Origin {
  source: string;
  type: string;
  uri?: string;
}

/** The id follows from the rest, so text that is read again is stored once. */
export function textPart(origin: Origin, content: string, media_type?: string): PartInput {
  const fields = {
    type: origin.type,
    source: origin.source.slice(0, 1024),
    uri: origin.uri?.slice(0, 8192),
    media_type: media_type?.slice(0, 1024),
  };
  const digest = hash("sha256", JSON.stringify(fields) + content, "hex").slice(0, 16);
  const authority = origin.type === "tool_result" ? "tool_output" : "untrusted_data";
  return { id: `${origin.type}-${digest}`, authority, content, ...fields };
}

export function dataPart(origin: Origin, data: unknown): PartInput {
  return textPart(
    origin,
    outlineOf(JSON.parse(JSON.stringify(data, (_key, value) => digitsOf(value) ?? value))),
  );
}

function binaryPart(origin: Origin, base64: string, mediaType = OPAQUE): PartInput {
  const bytes = Buffer.from(base64, "base64");
  if (mediaType.startsWith("text/")) return textPart(origin, bytes.toString());
  return textPart(origin, describeBinary(bytes, mediaType), mediaType);
}

export function resourcePart(origin: Origin, resource: ReadResourceResult["contents"][number]): PartInput {
  const located = { ...origin, uri: resource.uri };
  return "text" in resource
    ? textPart(located, resource.text)
    : binaryPart(located, resource.blob, resource.mimeType);
}

export function blockPart(origin: Origin, block: ContentBlock): PartInput {
  if (block.type === "text") return textPart(origin, block.text);
  if (block.type === "resource") return resourcePart(origin, block.resource);
  if (block.type === "image" || block.type === "audio") return binaryPart(origin, block.data, block.mimeType);
  return dataPart(origin, block);
}

/** Whether the text blocks already say all that the structured result does, as they mostly do. */
function repeatsText({ content, structuredContent }: CallToolResult): boolean {
  if (structuredContent === undefined) return true;
  const texts = new Set(content.flatMap((block) => (block.type === "text" ? [block.text] : [])));
  const values = Object.entries(structuredContent ?? {});
  return (
    texts.has(stringifyExact(structuredContent)) ||
    (values.length === 1 && values.every(([key, value]) => key === "content" && texts.has(value)))
  );
}

export function resultParts(tool: string, args: JsonObject, result: CallToolResult): PartInput[] {
  const uri = [args.uri, args.url, args.path].find((value) => typeof value === "string");
  const origin = { source: tool, type: "tool_result", uri };
  const parts = result.content.map((block) => blockPart(origin, block));
  return repeatsText(result) ? parts : [...parts, dataPart(origin, result.structuredContent)];
}
