import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";

/** A URL's host without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

export function isThisMachine(address: string): boolean {
  const ip = ipaddr.process(address);
  if (["loopback", "unspecified"].includes(ip.range())) return true;
  return Object.values(networkInterfaces())
    .flatMap((own) => own ?? [])
    .some((own) => ipaddr.process(own.address).toString() === ip.toString());
}

const WELL_KNOWN_NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");

/** False for every special range: private, loopback, link-local, shared, multicast and reserved. */
export function isPublic(address: string): boolean {
  const ip = ipaddr.process(address);
  // On a network without IPv4, this is how every IPv4 host is reached.
  if (ip instanceof ipaddr.IPv6 && ip.match(WELL_KNOWN_NAT64)) {
    return isPublic(ip.toByteArray().slice(12).join("."));
  }
  return ip.range() === "unicast" && !isThisMachine(address);
}
