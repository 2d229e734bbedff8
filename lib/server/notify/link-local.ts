import ipaddr from "ipaddr.js";
import { fieldError } from "@/lib/core/errors";

export const LINK_LOCAL = "A link-local address cannot receive notifications";

/** Cloud hosts hand out their credentials at such addresses. Private and loopback receivers are fine. */
export function isLinkLocal(host: string): boolean {
  const bare = host.replace(/^\[|\]$/g, "");
  return ipaddr.isValid(bare) && ipaddr.process(bare).range() === "linkLocal";
}

export function assertNotLinkLocal(path: string, url: string): void {
  if (isLinkLocal(new URL(url).hostname)) throw fieldError(path, LINK_LOCAL);
}
