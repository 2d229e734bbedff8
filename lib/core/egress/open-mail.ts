import { parse as parseDomain } from "tldts";
import type { EgressEntry } from "@/lib/core/schema/policy";
import { readEntry } from "./entry";

/** The large providers only. Published lists also hold the domains of ordinary companies. */
const DOMAINS = new Set(
  `gmail.com googlemail.com icloud.com me.com mac.com msn.com ymail.com proton.me protonmail.com pm.me tuta.com
  tutanota.com fastmail.com hey.com zoho.com zohomail.com mail.com mailbox.org posteo.de web.de t-online.de orange.fr
  free.fr laposte.net libero.it seznam.cz wp.pl mail.ru ukr.net qq.com foxmail.com 163.com 126.com sina.com naver.com
  daum.net hanmail.net kakao.com nate.com rediffmail.com uol.com.br mailinator.com`.split(/\s+/),
);
/** These have a domain in many countries. */
const BRANDS = new Set(["outlook", "hotmail", "live", "yahoo", "aol", "gmx", "yandex"]);

/** Advice on an entry that lists every mailbox of a provider at which anyone can sign up. */
export function openMailWarning(entry: EgressEntry): string | undefined {
  if (entry.kind !== "email") return undefined;
  const coverage = readEntry(entry);
  if (
    "problem" in coverage ||
    (coverage.subdomains && !coverage.andHost) ||
    coverage.route?.steps.length !== 0
  )
    return undefined;
  const { domain, domainWithoutSuffix, subdomain } = parseDomain(coverage.route.host);
  if (subdomain || !(DOMAINS.has(domain ?? "") || BRANDS.has(domainWithoutSuffix ?? ""))) return undefined;
  return `Anyone can get an address at ${domain}, an attacker too. List single addresses instead`;
}
