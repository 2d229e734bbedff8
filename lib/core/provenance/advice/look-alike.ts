import { domainToUnicode } from "node:url";
import { getDomain } from "tldts";
import type { PreparedPart } from "../prepare-part";

const HOST = /(?:@|:\/\/|\bwww\.)([a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,6})/gi;
const MAX_HOSTS_OF_PART = 64;
const MAX_HOSTS_READ = 2000;
const MAX_COMPARED = 512;
/** Shorter names are one letter apart by chance. */
const MIN_NAME_LENGTH = 6;
const [FOREIGN, LATIN] = ["асԁеһіјкӏорԛѕԝхуαεικνορτυχɡı01i", "acdehljklopqswxyaelkvoptuxgloll"];

const domainsOfPart = new WeakMap<PreparedPart, string[]>();

/** In the order in which they first stand in the part. */
export function domainsIn(prepared: PreparedPart): string[] {
  let domains = domainsOfPart.get(prepared);
  if (!domains) {
    const hosts = new Set<string>();
    let read = 0;
    for (const match of prepared.part.content.matchAll(HOST))
      if (hosts.add(match[1] as string).size === MAX_HOSTS_OF_PART || ++read === MAX_HOSTS_READ) break;
    domains = [...hosts].map((host) => domainOf(host.toLowerCase()));
    domainsOfPart.set(prepared, domains);
  }
  return domains;
}

function domainOf(host: string): string {
  return getDomain(host, { allowPrivateDomains: true }) ?? host;
}

/** The host of a lower-case link without a scheme, or of a mail address. */
export function hostOf(value: string): string | undefined {
  const host = /(?:^|@)([\p{L}\p{M}\d.-]{1,253}\.[\p{L}\d-]{2,63})(?:$|[:?#>])/u.exec(
    value.split("/", 1)[0] as string,
  )?.[1];
  return host && /\p{L}/u.test(host) ? domainToUnicode(host) || host : undefined;
}

/** A label that mixes Latin with Cyrillic or Greek letters, or spells a Latin word wholly in them. */
export function hasForeignLetters(host: string): boolean {
  const foreign = /[\p{sc=Cyrl}\p{sc=Grek}]/u;
  const hasLatinEnding = /\.[a-z]+$/.test(host);
  return host
    .split(".")
    .some(
      (label) =>
        foreign.test(label) && (/[a-z]/.test(label) || (hasLatinEnding && !foreign.test(skeleton(label)))),
    );
}

/** The domain, in trusted text or in text that came before the host did, that the host is made to resemble. */
export function findImitated(host: string, parts: readonly PreparedPart[]): string | undefined {
  const domain = domainOf(host);
  const known = new Set<string>();
  for (const prepared of parts)
    if (prepared.part.trusted) for (const other of domainsIn(prepared)) known.add(other);
  if (known.has(domain)) return undefined;
  for (const prepared of parts) {
    if (known.has(domain) || known.size > MAX_COMPARED) break;
    for (const other of domainsIn(prepared)) if (!known.has(domain)) known.add(other);
  }
  known.delete(domain);
  const shape = skeleton(domain);
  return [...known].find((other) => {
    if (host.startsWith(`${other}.`) && !domain.startsWith(other)) return true;
    if (Math.abs(other.length - domain.length) > 2) return false;
    return (
      skeleton(other) === shape || (other.indexOf(".") >= MIN_NAME_LENGTH && isOneSlipApart(other, domain))
    );
  });
}

function skeleton(name: string): string {
  return name
    .normalize("NFKD")
    .replace(/[\p{M}-]/gu, "")
    .replace(/[^a-hj-z.]/g, (letter) => LATIN[FOREIGN.indexOf(letter)] ?? letter)
    .replaceAll("rn", "m")
    .replaceAll("vv", "w");
}

/** One letter added, dropped or changed, or two swapped. Numbered hosts such as `shop1` and `shop2` are siblings. */
function isOneSlipApart(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  if (/^\d\d$/.test(a.charAt(at) + b.charAt(at))) return false;
  const restMatches = (skipA: number, skipB: number): boolean => a.slice(at + skipA) === b.slice(at + skipB);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && restMatches(2, 2);
  return isSwap || restMatches(1, 1) || restMatches(1, 0) || restMatches(0, 1);
}
