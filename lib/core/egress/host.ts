import { domainToASCII, domainToUnicode } from "node:url";

const MAX_HOST_LENGTH = 253;
const LABELS = /^[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?$/;

/**
 * The ASCII form of a host name or IPv4 address. Spellings that only some parsers map to that form (full-width
 * letters, percent escapes, `0x7f.1`) have none.
 */
export function readHost(written: string): string | undefined {
  if (written.length > MAX_HOST_LENGTH) return undefined;
  const host = domainToASCII(written);
  if (!LABELS.test(host)) return undefined;
  const lower = written.toLowerCase();
  return host === lower || domainToUnicode(host) === lower.normalize("NFC") ? host : undefined;
}
