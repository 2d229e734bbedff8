import { parse as parseDomain } from "tldts";
import { isUndeclared } from "@/lib/core/policy/tool-patterns";
import { type DestinationKind, EgressEntry, type Policy } from "@/lib/core/schema/policy";
import { readAddress } from "./address";
import type { Address, Refusal } from "./destination";
import { MAIL_SERVICE } from "./email";
import { readHost } from "./host";
import { type IpRange, prefixKey, readIpRange } from "./ip-range";

/** What an entry lists: an address and everything under its steps, on its host or on that host's subdomains. */
export interface Coverage extends Address {
  subdomains?: boolean;
  /** With `subdomains`: the host itself as well, as Squid reads `.example.com`. */
  andHost?: boolean;
  /** Stands in for `route`. */
  range?: IpRange;
}

const TOO_WIDE: Refusal = {
  problem: "This would allow nearly every destination. Name a domain, as in *.example.com or *@example.com.",
};
const MISPLACED_STAR: Refusal = {
  problem: "A * can stand only for the subdomains in *.example.com or the mailbox in *@example.com.",
};

/** Why an entry cannot be used, as a sentence for the person who typed it. */
export function entryProblem(entry: EgressEntry): string | undefined {
  const coverage = readEntry(entry);
  return "problem" in coverage ? coverage.problem : undefined;
}

/** Also checks the scope against the policy: an entry for a misspelt agent or tool would silently list nothing. */
export function entryProblems(
  entry: EgressEntry,
  policy: Policy,
): (Refusal & { field: keyof EgressEntry })[] {
  const problem = entryProblem(entry);
  const { agent, tool } = entry;
  const isUnknown = {
    agent: agent !== undefined && !Object.hasOwn(policy.agents, agent),
    tool: tool !== undefined && isUndeclared(policy.tools, tool),
  };
  const unknown = (["agent", "tool"] as const)
    .filter((field) => isUnknown[field])
    .map((field) => ({ field, problem: `The policy has no ${field} “${entry[field]}”.` }));
  return problem ? [{ field: "match", problem }, ...unknown] : unknown;
}

/** Equal for two entries that list the same destinations for the same senders, however they were typed. */
export function entryKey(entry: EgressEntry): string {
  const scope = [entry.kind, entry.agent, entry.tool];
  const coverage = readEntry(entry);
  if ("problem" in coverage) return JSON.stringify([...scope, entry.match]);
  const hosts = coverage.andHost ? "both" : (coverage.subdomains ?? false);
  return JSON.stringify([...scope, coverage.route ?? coverage.value, hosts]);
}

/** In milliseconds. The entry lists nothing from then on. */
export function expiryOf(entry: EgressEntry | undefined): number {
  return entry?.expires_at === undefined ? Infinity : Date.parse(entry.expires_at);
}

/** Whether `listed` keeps its place against a new entry with the same key. Only an expired one gives way. */
export function isHeldBy(entry: EgressEntry, listed: EgressEntry, now: Date): boolean {
  return expiryOf(listed) > now.getTime() || expiryOf(entry) <= now.getTime();
}

export function readEntry({ kind, match }: EgressEntry): Coverage | Refusal {
  const text = match.trim();
  if (/^(?:https?:\/\/)?[@.]?\*[*@./]*$/i.test(text)) return TOO_WIDE;
  if (kind === "url" || kind === "email") {
    const starred = text.replace(/^(https?:\/\/|\*?@)?\.(?=[^.*@][^@]*$)/i, "$1*.");
    const coverage = kind === "url" ? readUrlEntry(starred) : readEmailEntry(starred);
    return starred === text || "problem" in coverage ? coverage : { ...coverage, andHost: true };
  }
  if (text.includes("*")) return { problem: `List each ${kind} by its full name: * is not a wildcard here.` };
  return readAddress(kind, text);
}

function readUrlEntry(written: string): Coverage | Refusal {
  const range = readIpRange(written);
  if (range && "problem" in range) return range;
  if (range) return { value: `${range.service} ${prefixKey(range.prefix, range.prefix.length)}`, range };
  const text = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(written) ? `[${written}]` : written;
  const withoutStar = text.replace(/^(https?:\/\/)?\*\./i, "$1");
  const subdomains = withoutStar !== text;
  const prefix = withoutStar.replace(/\/\*{1,2}$/, "/");
  if (prefix.includes("*")) return MISPLACED_STAR;
  if (/[?#]/.test(prefix))
    return { problem: "An entry is a host or a path prefix. Leave out the ? or # part." };
  const address = readAddress("url", prefix);
  if ("problem" in address || !address.route) return address;
  const { route } = address;
  if (route.steps.length === 0)
    return { problem: "Write the path without . or .. segments, and without an encoded slash." };
  if (subdomains && isPublicSuffix(route.host)) return TOO_WIDE;
  const steps = route.steps.at(-1) === "" ? route.steps.slice(0, -1) : route.steps;
  return { value: address.value, route: { ...route, steps }, subdomains };
}

function readEmailEntry(text: string): Coverage | Refusal {
  const domain = text.replace(/^\*?@/, "");
  if (/[,;]/.test(text.replace(/"[^"]*"/g, ""))) return { problem: "Give each address an entry of its own." };
  if (domain.includes("@")) return text.includes("*") ? MISPLACED_STAR : readAddress("email", text);

  const subdomains = domain.startsWith("*.");
  const name = domain.slice(subdomains ? 2 : 0).replace(/\/$/, "");
  if (name.includes("*")) return MISPLACED_STAR;
  const host = readHost(name);
  if (host && (subdomains || !host.includes(".")) && isPublicSuffix(host)) return TOO_WIDE;
  if (!host || (domain === text && !text.includes("."))) {
    return { problem: "Write a mail address such as name@example.com, or a domain such as *@example.com." };
  }
  return { value: host, route: { service: MAIL_SERVICE, host, steps: [] }, subdomains };
}

/** Whether anyone can register a name under this one, as under `com`, `co.uk` or `github.io`. */
function isPublicSuffix(host: string): boolean {
  const name = host.replace(/\.$/, "");
  const { publicSuffix, isIcann, isPrivate } = parseDomain(`any.${name}`, { allowPrivateDomains: true });
  return Boolean(isIcann || isPrivate) && (publicSuffix ?? "").length >= name.length;
}

/**
 * The entry for just this address, or for just this URL's host. An attacker may have chosen the value, so there is
 * none if it would read as something wider, as the mailbox `*@example.com` does.
 */
export function exactEntry(kind: DestinationKind, value: string, agent: string): EgressEntry | undefined {
  const origin = kind === "url" ? URL.parse(value)?.origin : undefined;
  const { data: entry } = EgressEntry.safeParse({ kind, match: origin ?? value, agent });
  const coverage = entry && readEntry(entry);
  if (!coverage || "problem" in coverage || coverage.subdomains || coverage.range) return undefined;
  return coverage.value === (origin ? `${origin}/` : value) ? entry : undefined;
}
