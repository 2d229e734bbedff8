import { isPattern, matchesTool } from "@/lib/core/policy/tool-patterns";
import type { EgressEntry } from "@/lib/core/schema/policy";
import { readAddress } from "./address";
import type { Destination, Route } from "./destination";
import { expiryOf, readEntry } from "./entry";
import { ipOfHost, prefixKey } from "./ip-range";

/** Who sends, with what, and when. Without an agent or a tool, only entries for all of them apply. */
export interface Sender {
  agent?: string;
  tool?: string;
  now: Date;
}

type Target = Pick<Destination, "kind" | "value" | "route">;

export interface Allowlist {
  /** An entry that lists the destination for this sender. */
  find(destination: Target, sender: Sender): EgressEntry | undefined;
}

/** A tree of path segments. An entry lists everything under its node. */
interface Branch {
  /** By agent and tool, the entry that lasts longest. */
  listings?: Map<string, { entry: EgressEntry; expiry: number }>;
  /** The patterns among those tools. */
  patterns?: Set<string>;
  next?: Map<string, Branch>;
}

/** An entry that `entryProblem` objects to lists nothing. */
export function compileAllowlist(entries: EgressEntry[]): Allowlist {
  const root: Branch = {};
  const prefixLengths = new Set<number>();
  for (const entry of entries) {
    const coverage = readEntry(entry);
    if ("problem" in coverage) continue;
    const { route, value, subdomains, andHost, range } = coverage;
    const keys = route
      ? [`${route.service} ${subdomains ? "." : ""}${route.host}`, ...route.steps]
      : [range ? value : `${entry.kind} ${value}`];
    if (range) prefixLengths.add(range.prefix.length);
    list(keys.reduce(grow, root), entry);
    if (route && andHost) list([`${route.service} ${route.host}`, ...route.steps].reduce(grow, root), entry);
  }
  return {
    find: ({ kind, value, route }, sender) =>
      route
        ? (findRoute(root, route, sender) ?? findRange(root, prefixLengths, route, sender))
        : entryAt(root.next?.get(`${kind} ${value}`), sender),
  };
}

function grow(branch: Branch, key: string): Branch {
  branch.next ??= new Map();
  const child = branch.next.get(key) ?? {};
  branch.next.set(key, child);
  return child;
}

/** Names are never empty and hold no line break. */
function scopeKey(agent = "", tool = ""): string {
  return `${agent}\n${tool}`;
}

function list(branch: Branch, entry: EgressEntry): void {
  branch.listings ??= new Map();
  if (entry.tool && isPattern(entry.tool)) branch.patterns = (branch.patterns ?? new Set()).add(entry.tool);
  const scope = scopeKey(entry.agent, entry.tool);
  const expiry = expiryOf(entry);
  if (expiry > (branch.listings.get(scope)?.expiry ?? -Infinity))
    branch.listings.set(scope, { entry, expiry });
}

function entryAt(branch: Branch | undefined, { agent, tool, now }: Sender): EgressEntry | undefined {
  if (!branch?.listings) return undefined;
  const scopes = [scopeKey(), scopeKey(agent), scopeKey("", tool), scopeKey(agent, tool)];
  for (const pattern of branch.patterns ?? []) {
    if (tool && matchesTool(pattern, tool)) scopes.push(scopeKey("", pattern), scopeKey(agent, pattern));
  }
  for (const scope of scopes) {
    const listing = branch.listings.get(scope);
    if (listing && listing.expiry > now.getTime()) return listing.entry;
  }
  return undefined;
}

/** Tries the host itself, then `.parent` for each of its parents. */
function findRoute(root: Branch, { service, host, steps }: Route, sender: Sender): EgressEntry | undefined {
  for (let from = 0; from >= 0; from = host.indexOf(".", from + 1)) {
    let branch = root.next?.get(`${service} ${host.slice(from)}`);
    for (let depth = 0; branch; depth++) {
      const entry = entryAt(branch, sender);
      if (entry) return entry;
      const step = steps[depth];
      branch = step === undefined ? undefined : branch.next?.get(step);
    }
  }
  return undefined;
}

/** One look-up for each prefix length in use, however many ranges there are. */
function findRange(
  root: Branch,
  lengths: Set<number>,
  route: Route,
  sender: Sender,
): EgressEntry | undefined {
  const ip = lengths.size > 0 && ipOfHost(route.host);
  if (!ip) return undefined;
  for (const length of lengths) {
    if (length > ip.width) continue;
    const entry = entryAt(root.next?.get(`${route.service} ${prefixKey(ip, length)}`), sender);
    if (entry) return entry;
  }
  return undefined;
}

/** Whether an unlisted URL is under a listed path but for its encoded slash, which may be a way out of that path. */
export function slipsOutOfPath(allowlist: Allowlist, destination: Destination, sender: Sender): boolean {
  const route = destination.literalRoute;
  return route !== undefined && allowlist.find({ ...destination, route }, sender) !== undefined;
}

/** As `find`, for a destination that is kept as text. */
export function findValue(
  allowlist: Allowlist,
  { kind, value }: Pick<Destination, "kind" | "value">,
  sender: Sender,
): EgressEntry | undefined {
  const address = readAddress(kind, value.trim());
  return "problem" in address ? undefined : allowlist.find({ kind, ...address }, sender);
}
