import { plainMessage } from "@/lib/core/json/plain-message";
import type { ImportList, ImportRow } from "@/lib/core/schema/egress";
import { DestinationKind, EgressEntry, type Policy } from "@/lib/core/schema/policy";
import type { Refusal } from "../destination";
import { readEmail } from "../email";
import { entryProblems, expiryOf } from "../entry";
import { openMailWarning } from "../open-mail";
import type { ListRow } from "./columns";
import { compareListed, keyed } from "./compare-listed";
import { evidentKind, kindNamed } from "./kinds";
import { readExpiry } from "./read-expiry";
import { type SplitList, splitList } from "./split-list";
import { DOTTED_DOMAIN } from "./squid";

const ROUNDED_NUMBER = /^\d+(?:[.,]\d+)?e\+\d+$|^\d[.,]\d+e\d+$|^\d+[.,]0+$/i;
const DATE = /^\d{1,4}[./-]\w{1,3}[./-]\d{1,4}|\b(?:19|20)\d\d$/;
const EXPIRED = "This entry has already expired, so it allows nothing";

function kindOf(
  { kind, match = "" }: ListRow["fields"],
  fallback?: DestinationKind,
): DestinationKind | Refusal {
  const kinds = DestinationKind.options.join(", ");
  if (kind) return kindNamed(kind) ?? { problem: `“${kind}” is not a kind. Write one of ${kinds}.` };
  if (match.startsWith("#") && fallback !== "channel") {
    return {
      problem: "This could be a channel or a comment. Choose the kind Channel, or put a space after the #.",
    };
  }
  const either = /^\S+\.\p{L}+$/u.test(match)
    ? "This could be a host or a mail domain"
    : "Its kind is not clear";
  if (DOTTED_DOMAIN.test(match)) return fallback === "email" ? "email" : "url";
  return evidentKind(match) ?? fallback ?? { problem: `${either}. Choose a kind, or add a kind column.` };
}

function entryOf(
  { fields, problem }: ListRow,
  policy: Policy,
  fallback?: DestinationKind,
): EgressEntry | Refusal {
  const { match = "", agent, tool, note } = fields;
  if (problem) return { problem };
  if (match === "") return { problem: "The row has no destination." };
  if (Object.values(fields).some((cell) => cell?.includes("\uFFFD"))) {
    return { problem: "Some characters could not be read. Save the file as CSV UTF-8." };
  }
  if (ROUNDED_NUMBER.test(match)) {
    return {
      problem:
        "A spreadsheet rewrote this number, and digits may be lost. Format the column as text and enter it again.",
    };
  }
  const kind = kindOf(fields, fallback);
  if (typeof kind !== "string") return kind;
  const expires_at = fields.expires_at && readExpiry(fields.expires_at);
  if (typeof expires_at === "object") return expires_at;
  const mailbox = kind === "email" && /^mailto:|>$/i.test(match) ? readEmail(match) : { value: match };
  if ("problem" in mailbox) return mailbox;
  const { data, error } = EgressEntry.safeParse(
    {
      kind,
      match: mailbox.value,
      agent,
      tool,
      expires_at,
      note,
    },
    { error: plainMessage },
  );
  if (!data)
    return {
      problem: error.issues
        .map(
          ({ path, message }) => `${path[0] === "match" ? "Destination" : `The ${path.join()}`}: ${message}.`,
        )
        .join(" "),
    };
  return entryProblems(data, policy)[0] ?? data;
}

/** What each row of a pasted list or a CSV file would do to the policy's allowlist. */
export function readList(
  { text, kind, columns }: ImportList,
  policy: Policy,
  now: Date,
): Omit<SplitList, "rows" | "kind"> & { rows: ImportRow[] } {
  const isScope = (cell: string): boolean =>
    Object.hasOwn(policy.agents, cell) || Object.hasOwn(policy.tools, cell) || DATE.test(cell);
  const { rows, kind: evident, ...layout } = splitList(text, isScope, columns);
  const listed = Map.groupBy((policy.egress?.allow ?? []).map(keyed), ({ destination }) => destination);
  const read = rows.map((row) => {
    const entry = entryOf(row, policy, kind ?? evident);
    return {
      line: row.line,
      text: (row.fields.match ?? "").slice(0, 256),
      found: "problem" in entry ? entry : keyed(entry),
    };
  });
  const inFile = new Set(read.flatMap(({ found }) => ("key" in found ? found.key : [])));
  const lineOf = new Map<string, number>();
  const judged = read.map(({ found, ...place }): ImportRow => {
    if ("problem" in found) return { ...place, status: "refused", cause: found.problem };
    const { entry, key, destination } = found;
    if (lineOf.has(key))
      return { ...place, status: "duplicate", cause: `The same as line ${lineOf.get(key)}.` };
    const outcome = compareListed(found, listed.get(destination) ?? [], inFile, now);
    if (!outcome.entry) return { ...place, ...outcome };
    lineOf.set(key, place.line);
    // Not refused, so that an export imports back unchanged.
    const warning = expiryOf(entry) <= now.getTime() ? EXPIRED : (outcome.warning ?? openMailWarning(entry));
    return { ...place, ...outcome, warning };
  });
  return { ...layout, rows: judged };
}
