import ipaddr from "ipaddr.js";
import type { Refusal } from "./destination";

/** An IP address, or the leading `length` bits that a range's addresses share. */
export interface IpPrefix {
  width: number;
  length: number;
  bits: bigint;
}

export interface IpRange {
  /** As in `Route`. */
  service: string;
  prefix: IpPrefix;
}

const IP = String.raw`(\d+(?:\.\d+){1,3}|[\da-f]*:[\da-f]*:[\da-f:.]*)`;
const BARE_RANGE = new RegExp(String.raw`^${IP}/(\d+)$`, "i");
const RANGE_WITH_SERVICE = new RegExp(String.raw`^(https?://)?\[${IP}/(\d+)\](:\d+)?/?$`, "i");
const RANGE_OR_PATH = /^(?:https?:\/\/)?(?:[\d.]+|\[[\da-f:.]+\])(?::\d+)?\/\d{1,3}$/i;
const SHORTEST_PREFIX = { ipv4: 8, ipv6: 32, uniqueLocal: 7 };
/** IPv6 addresses that lead to an IPv4 address: one range of them would list the whole IPv4 internet. */
const CARRIERS_OF_IPV4 = [
  "::/96",
  "::ffff:0:0/96",
  "::ffff:0:0:0/96",
  "64:ff9b::/32",
  "2001::/32",
  "2002::/16",
].map((range) => ipaddr.IPv6.parseCIDR(range));

function parseIp(text: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  const isValid = text.includes(":") ? ipaddr.IPv6.isValid(text) : ipaddr.IPv4.isValidFourPartDecimal(text);
  return isValid ? ipaddr.parse(text) : undefined;
}

function wholePrefix(ip: ipaddr.IPv4 | ipaddr.IPv6): IpPrefix {
  const bytes = ip.toByteArray();
  const bits = bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return { width: bytes.length * 8, length: bytes.length * 8, bits };
}

/** The address that a URL's normalised host is, if it is one. */
export function ipOfHost(host: string): IpPrefix | undefined {
  const ip = /[\d\]]$/.test(host) ? parseIp(host.replace(/^\[|\]$/g, "")) : undefined;
  return ip && wholePrefix(ip);
}

/** Equal for all addresses that share their first `length` bits. */
export function prefixKey({ width, bits }: IpPrefix, length: number): string {
  return `${width}/${length}/${(bits >> BigInt(width - length)).toString(16)}`;
}

/** Undefined if the text is not written as a range. */
export function readIpRange(text: string): IpRange | Refusal | undefined {
  const [, scheme = "https://", address, digits, port = ""] =
    RANGE_WITH_SERVICE.exec(BARE_RANGE.test(text) ? `[${text}]` : text) ?? [];
  if (address === undefined) {
    if (!RANGE_OR_PATH.test(text)) return undefined;
    return {
      problem:
        "This could be a range or a path. Write a range as 10.0.0.0/24 or http://[10.0.0.0/24]:8080, or end a path with /.",
    };
  }
  const ip = parseIp(address);
  const url = URL.parse(`${scheme}host${port}`);
  const prefix = ip && { ...wholePrefix(ip), length: Number(digits) };
  if (!ip || !url || !prefix || prefix.length > prefix.width) {
    return { problem: "Write an IP range as 10.20.0.0/16 or 2001:db8::/48, without leading zeros." };
  }
  const shortest = SHORTEST_PREFIX[ip.range() === "uniqueLocal" ? "uniqueLocal" : ip.kind()];
  if (prefix.length < shortest) {
    return { problem: `This range is too wide to mean anything. The widest is /${shortest}.` };
  }
  const overlaps = ([base, length]: [ipaddr.IPv6, number]): boolean =>
    ip instanceof ipaddr.IPv6 && ip.match(base, Math.min(length, prefix.length));
  if (prefix.length < prefix.width && CARRIERS_OF_IPV4.some(overlaps)) {
    return { problem: "This IPv6 range stands for IPv4 addresses. List those as an IPv4 range." };
  }
  if (prefix.bits % (1n << BigInt(prefix.width - prefix.length)) !== 0n) {
    const family = ip.kind() === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6;
    const start = family.networkAddressFromCIDR(`${address}/${prefix.length}`);
    return {
      problem: `Write ${start}/${prefix.length} for the whole range, or the one address without a length.`,
    };
  }
  return { service: url.protocol + url.port, prefix };
}
