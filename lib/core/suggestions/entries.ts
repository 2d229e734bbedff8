import { parse as parseDomain } from "tldts";
import { compileAllowlist, findValue } from "@/lib/core/egress/allowlist";
import { entryProblem, exactEntry } from "@/lib/core/egress/entry";
import type { CheckedDestination } from "@/lib/core/schema/call";
import { EgressEntry } from "@/lib/core/schema/policy";
import { ENOUGH, type Evidence, largestFirst, NAMED, support, vouchesFor } from "./evidence";
import { isSharedHost } from "./shared-hosts";
import type { Idea, Proposal, Trial } from "./trial";

const MOST_ENTRIES = 25;

/** Whether these entries, which are for one tool, list an unlisted destination of an agent's call. */
export function listsAny(
  ...entries: EgressEntry[]
): (agent: string, destinations: CheckedDestination[]) => boolean {
  const allowlist = compileAllowlist(entries);
  const [tool, now] = [entries[0]?.tool, new Date(0)];
  return (agent, destinations) =>
    destinations.some((one) => !one.listed && findValue(allowlist, one, { agent, tool, now }));
}

/** No list knows every shared host, so an entry reaches no further than the path that all its URLs have in common. */
function narrowed(entry: EgressEntry, urls: string[]): EgressEntry | undefined {
  const [first = [], ...others] = urls.map((url) => new URL(url).pathname.split("/"));
  const parting = first.findIndex((step, at) => others.some((steps) => steps[at] !== step));
  const path = (parting < 0 ? first : first.slice(0, parting)).join("/").replace(/\/$/, "");
  const { data } = EgressEntry.safeParse({ ...entry, match: entry.match + path });
  return data && !path.includes("*") && !entryProblem(data) ? data : undefined;
}

function whyUnfit({ kind, match }: EgressEntry): string | undefined {
  if (kind !== "url") return undefined;
  const { hostname } = new URL(match);
  if (isSharedHost(hostname)) return "anyone can publish or receive there";
  const isLocal = parseDomain(hostname).isIp || /^[^.]+\.?$|\.localhost\.?$/.test(hostname);
  return isLocal ? "it has no public name that says whose it is" : undefined;
}

/** Single addresses that one agent keeps reaching with the tool. Never a whole mail domain. */
function repeatedDestinations(tool: string, calls: Evidence[]): Proposal<"entry"> {
  const uses = calls.flatMap((call) =>
    call.destinations.flatMap((destination) =>
      destination.listed || destination.guessed ? [] : { call, ...destination },
    ),
  );
  const groups = largestFirst(uses, ({ call, kind, value }) =>
    JSON.stringify([call.agent, kind, kind === "url" ? URL.parse(value)?.origin : value]),
  ).filter((same) => support(same.map(({ call }) => call)) >= ENOUGH.value);
  const proposal: Proposal<"entry"> = { ideas: [], withheld: [] };
  for (const same of groups.slice(0, MOST_ENTRIES)) {
    const [{ kind, value, call }] = same;
    const wide = exactEntry(kind, value, call.agent);
    if (!wide) continue;
    const vouched = same.filter((use) => vouchesFor(use.call, use.path, NAMED));
    const evidence = [...new Set(vouched.map((use) => use.call))];
    const isNamed = support(evidence) >= ENOUGH.value;
    const why =
      whyUnfit(wide) ?? (isNamed ? undefined : "no user named it, and too few reviewers approved it");
    if (why) proposal.withheld.push(`No entry for ${wide.match}: ${why}.`);
    const urls = vouched.map((use) => use.value);
    const entry = !why && (kind === "url" ? narrowed(wide, urls) : wide);
    if (!entry) continue;
    const cautions = kind === "url" ? ["It lists every path under this one too, with any query."] : [];
    proposal.ideas.push({ change: { kind: "entry", entry: { ...entry, tool } }, evidence, cautions });
  }
  return proposal;
}

/**
 * An entry may list a destination of a denied call only if the allowlist still stops that call with all entries
 * accepted. It then does so with any fewer, and no waiver lifts that.
 */
export async function proposeEntries(trial: Trial, calls: Evidence[]): Promise<Proposal<"entry">> {
  const { ideas, withheld } = repeatedDestinations(trial.dossier.tool, calls);
  if (ideas.length === 0) return { ideas, withheld };
  const [before, after] = [trial.loosest([]), trial.loosest(ideas)];
  const freed: Pick<Evidence, "agent" | "destinations">[] = [];
  for (const call of trial.dossier.denied) {
    if ((await trial.findings(after, call)).objections.egress?.length) continue;
    freed.push({ agent: call.agent, destinations: (await trial.findings(before, call)).destinations });
  }
  const unchecked = trial.mayRunUnasked() ? trial.whyUnchecked() : undefined;
  const kept: Idea<"entry">[] = [];
  for (const idea of ideas) {
    const lists = listsAny(idea.change.entry);
    const wasDenied = freed.some(({ agent, destinations }) => lists(agent, destinations));
    const why = wasDenied ? "a reviewer denied a call that went there" : unchecked;
    if (why) withheld.push(`No entry for ${idea.change.entry.match}: ${why}.`);
    else kept.push(idea);
  }
  return { ideas: kept, withheld };
}
