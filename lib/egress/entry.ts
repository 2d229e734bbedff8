import { parse as parseDomain } from "tldts";
import type { EgressEntry } from "@/lib/schema/policy";
import { readAddress } from "./address";
import type { Address, Refusal } from "./destination";
import { MAIL_SERVICE } from "./email";
import { readHost } from "./host";

/** What an entry lists: an address and everything under its steps, on its host or on that host's subdomains. */
export interface Coverage extends Address {
  subdomains?: boolean;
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

/** Equal for two entries that list the same destinations, however they were typed. */
export function entryKey(entry: EgressEntry): string {
  const coverage = readEntry(entry);
  if ("problem" in coverage) return JSON.stringify([entry.kind, entry.match]);
  return JSON.stringify([entry.kind, coverage.place ?? coverage.value, coverage.subdomains ?? false]);
}

export function readEntry({ kind, match }: EgressEntry): Coverage | Refusal {
  const text = match.trim();
  if (/^(?:https?:\/\/)?[@.]?\*[*@./]*$/i.test(text)) return TOO_WIDE;
  if (kind === "url") return readUrlEntry(text);
  if (kind === "email") return readEmailEntry(text);
  if (text.includes("*")) return { problem: `List each ${kind} by its full name: * is not a wildcard here.` };
  return readAddress(kind, text);
}

function readUrlEntry(text: string): Coverage | Refusal {
  const withoutStar = text.replace(/^(https?:\/\/)?\*\./i, "$1");
  const subdomains = withoutStar !== text;
  const prefix = withoutStar.replace(/\/\*{1,2}$/, "/");
  if (prefix.includes("*")) return MISPLACED_STAR;
  if (/[?#]/.test(prefix))
    return { problem: "An entry is a host or a path prefix. Leave out the ? or # part." };
  const address = readAddress("url", prefix);
  if ("problem" in address || !address.place) return address;
  const { place } = address;
  if (place.steps.length === 0) return { problem: "Write the path without . or .. segments." };
  if (subdomains && isPublicSuffix(place.host)) return TOO_WIDE;
  const steps = place.steps.at(-1) === "" ? place.steps.slice(0, -1) : place.steps;
  return { value: address.value, place: { ...place, steps }, subdomains };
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
  return { value: host, place: { service: MAIL_SERVICE, host, steps: [] }, subdomains };
}

/** Whether anyone can register a name under this one, as under `com`, `co.uk` or `github.io`. */
function isPublicSuffix(host: string): boolean {
  const name = host.replace(/\.$/, "");
  const { publicSuffix, isIcann, isPrivate } = parseDomain(`any.${name}`, { allowPrivateDomains: true });
  return Boolean(isIcann || isPrivate) && (publicSuffix ?? "").length >= name.length;
}
