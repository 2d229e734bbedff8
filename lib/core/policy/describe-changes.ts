import { isSame } from "@/lib/core/json/is-same";
import { counted } from "@/lib/core/schema/counted";
import type { Policy } from "@/lib/core/schema/policy";
import { entriesIn, findRenames, NOUNS, SECTIONS, type Section } from "./entries";

const MOST_NAMED = 3;
const ALL_OF = new Intl.ListFormat("en");

function listOf(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return ALL_OF.format(more > 1 ? [...names.slice(0, MOST_NAMED), counted(more, "other")] : names);
}

type Entries = Map<string, unknown>;

function compare(old: Entries, fresh: Entries): Record<"added" | "removed" | "changed", string[]> {
  return {
    added: [...fresh.keys()].filter((name) => !old.has(name)),
    removed: [...old.keys()].filter((name) => !fresh.has(name)),
    changed: [...fresh.keys()].filter((name) => old.has(name) && !isSame(old.get(name), fresh.get(name))),
  };
}

function sentence(start: string, names: string[], end = ""): string[] {
  return names.length > 0 ? [`${start} ${listOf(names)}${end}.`] : [];
}

function sectionChanges(before: Policy, after: Policy, section: Section): string[] {
  const renames = findRenames(before, after, section);
  const old = [...entriesIn(before, section)].map(
    ([name, entry]) => [renames.get(name) ?? name, entry] as const,
  );
  const { added, removed, changed } = compare(new Map(old), entriesIn(after, section));
  const quoted = (name: string): string => `“${name}”`;
  return Object.entries({
    Renamed: [...renames].map(([from, to]) => `${quoted(from)} to ${quoted(to)}`),
    Added: added.map(quoted),
    Removed: removed.map(quoted),
    Changed: changed.map(quoted),
  }).flatMap(([verb, names]) =>
    sentence(`${verb} the ${NOUNS[section]}${names.length > 1 ? "s" : ""}`, names),
  );
}

function exemptionsOf({ data }: Policy): Entries {
  return new Map(
    data?.allow?.flatMap(({ detector, tools }) => tools.map((tool) => [`${tool} from ${detector}`, true])),
  );
}

function allowlistOf({ egress }: Policy): Entries {
  return Map.groupBy(egress?.allow ?? [], ({ match }) => match);
}

/** What one policy does differently from another, in a few sentences however large the difference. */
export function describeChanges(before: Policy, after: Policy): string[] {
  const exemptions = compare(exemptionsOf(before), exemptionsOf(after));
  const allowlist = compare(allowlistOf(before), allowlistOf(after));
  const [was, is] = [before, after].map(({ egress }) => egress?.unlisted ?? "deny");
  return [
    ...SECTIONS.flatMap((section) => sectionChanges(before, after, section)),
    ...sentence("Exempted", exemptions.added),
    ...sentence("Ended the exemption of", exemptions.removed),
    ...sentence("Put", allowlist.added, " on the allowlist"),
    ...sentence("Took", allowlist.removed, " off the allowlist"),
    ...sentence("Changed", allowlist.changed, " on the allowlist"),
    ...(was === is ? [] : [`Unlisted destinations now ${is === "ask" ? "go to a person" : "are refused"}.`]),
  ];
}
