import { isSame } from "@/lib/core/json/is-same";
import type { Policy, ToolPolicy } from "@/lib/core/schema/policy";
import { approvalOf } from "./approval-of";
import { describeFields, listOf, quoted } from "./describe-fields";
import { entriesIn, findRenames, NOUNS, SECTIONS, type Section } from "./entries";

const MOST_DETAILED = 5;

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
  const old = new Map(
    [...entriesIn(before, section)].map(([name, entry]) => [renames.get(name) ?? name, entry]),
  );
  const fresh = entriesIn(after, section);
  const { added, removed, changed } = compare(old, fresh);
  const told = (verb: string, names: string[]): string[] =>
    sentence(`${verb} the ${NOUNS[section]}${names.length > 1 ? "s" : ""}`, names);
  // A tool's approval follows from its effect where it is not written.
  const meant = (entry: object = {}): { approval?: string } =>
    section === "tools" ? { ...entry, approval: approvalOf(entry as ToolPolicy) } : entry;
  const edits = changed
    .map((name) => ({ name, was: meant(old.get(name)), is: meant(fresh.get(name)) }))
    .sort((a, b) => Number(a.was.approval === a.is.approval) - Number(b.was.approval === b.is.approval));
  return [
    ...told(
      "Renamed",
      [...renames].map(([from, to]) => `${quoted(from)} to ${quoted(to)}`),
    ),
    ...told("Added", added.map(quoted)),
    ...told("Removed", removed.map(quoted)),
    ...edits.slice(0, MOST_DETAILED).flatMap(({ name, was, is }) => {
      const fields = describeFields(was, is).join("; ");
      return told("Changed", [fields ? `${quoted(name)}: ${fields}` : quoted(name)]);
    }),
    ...told(
      "Also changed",
      edits.slice(MOST_DETAILED).map(({ name }) => quoted(name)),
    ),
  ];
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
