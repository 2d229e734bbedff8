import { hash } from "node:crypto";
import type { AuditEvent } from "@/lib/core/schema/audit";

export const SEAL_TYPE = "countersign-audit-seal+jws";
export const NAMES_TYPE = "countersign-audit-names+jws";
export const AUDIT_KEY_PREFIX = "audit-";

const ID_BYTES = 8;
/** A forger must match the hash listed for that very id, for which 128 bits are plenty. */
const HASH_BYTES = 16;
const ENTRY_BYTES = ID_BYTES + HASH_BYTES;

/** The text that is exported and hashed. A change to it breaks every seal already made. */
export function eventLine(event: AuditEvent): string {
  // Some readers end a line at these.
  return JSON.stringify(event).replace(/[\u0085\u2028\u2029]/g, (sign) => {
    return `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

export function sealLine(token: string, hashes: Buffer): string {
  return JSON.stringify({ seal: token, hashes: hashes.toString("base64") });
}

/** What the signature of a list of names signs. */
export function namesClaims(names: unknown): { digest: string } {
  return { digest: digest(JSON.stringify(names)) };
}

export function hashLine(line: string): string {
  return hash("sha256", line).slice(0, HASH_BYTES * 2);
}

export function digest(data: string | Buffer): string {
  return hash("sha256", data, "base64url");
}

export function packHashes(events: AuditEvent[]): Buffer {
  const packed = Buffer.alloc(events.length * ENTRY_BYTES);
  events.forEach((event, index) => {
    const start = packed.writeBigInt64BE(BigInt(event.id), index * ENTRY_BYTES);
    packed.write(hashLine(eventLine(event)), start, "hex");
  });
  return packed;
}

/** Hashes by event id. */
export function unpackHashes(packed: Buffer): Map<string, string> {
  const hashes = new Map<string, string>();
  for (let at = 0; at < packed.length; at += ENTRY_BYTES) {
    hashes.set(String(packed.readBigInt64BE(at)), packed.toString("hex", at + ID_BYTES, at + ENTRY_BYTES));
  }
  return hashes;
}
