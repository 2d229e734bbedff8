import { scalarText } from "@/lib/core/json/exact-json";
import type { Located } from "@/lib/core/json/pointer";
import type { CheckedDestination } from "@/lib/core/schema/call";
import type { Origin, Span } from "@/lib/core/schema/trace";
import { isLikelyFileName } from "../inner-values";
import type { PreparedPart } from "../prepare-part";
import type { TracedLeaf } from "../trace-leaves";
import { isField, plain, sentenceAt } from "./sentences";

/** A value of the call that the user did not give. */
export interface LooseValue {
  path: string;
  /** As `plain` gives it, without a scheme. */
  text: string;
  /** A destination decides who is reached; a link is an address or an account inside another argument. */
  role: "destination" | "link" | "other";
  /** A destination that is not on the allowlist. */
  isUnlisted: boolean;
  isTelling: boolean;
  origin: Origin;
  /** In untrusted text. */
  matches: Span[];
  /** The matches that are a whole field of a record. */
  fields: Span[];
  /** Whether the first source that holds it has it in a field. */
  isOnRecord: boolean;
  /** The fields beside it in that record, which say what it stands for. */
  record?: Span;
  isEncoded: boolean;
}

const MAX_VALUES = 32;
const MAX_MATCHES = 12;
const MAX_TEXT = 600;
/** Other long numbers are mostly orders, tickets and codes, which reach nobody. */
const ACCOUNT_OR_PHONE = /^(?:[a-z]{2}\d\d|\+)/i;
/** Where a command runs ties it to no order, since all commands share that. */
const WORKING_FOLDER = /^\/(?:cwd|work(?:ing)?_?dir(?:ectory)?)$/i;
const RECORD_REACH = 120;

type Found = Omit<LooseValue, "fields" | "isOnRecord"> & { hosted?: Span };

/** The loose values that matter most, destinations first. */
export function looseValues(
  leaves: Located[],
  traced: TracedLeaf[],
  destinations: CheckedDestination[],
  sources: Map<number, PreparedPart>,
): LooseValue[] {
  const paths = new Set(destinations.map(({ path }) => path));
  const unlisted = new Set(destinations.filter(({ listed }) => !listed).map(({ path }) => path));
  const found: Found[] = [];
  for (const [index, leaf] of traced.entries()) {
    const { path, origin, isTelling, suspect } = leaf;
    const value = leaves[index]?.value;
    if (
      origin === "trusted" ||
      leaf.turn ||
      WORKING_FOLDER.test(path) ||
      value === "" ||
      (typeof value !== "string" && typeof value !== "number")
    )
      continue;
    const role = paths.has(path) ? "destination" : "other";
    const [isUnlisted, isEncoded] = [unlisted.has(path), leaf.encoded === true];
    found.push({
      path,
      isUnlisted,
      isEncoded,
      role,
      text: scalarText(value),
      origin,
      isTelling,
      matches: suspect,
      hosted: leaf.hosted[0],
    });
    if (role === "destination") continue;
    for (const { kind, text, origin, matches, turn } of leaf.values ?? []) {
      const isLink = kind === "number" ? ACCOUNT_OR_PHONE.test(text) : !isLikelyFileName(text);
      if (isLink && origin !== "trusted" && origin !== "host" && !turn)
        found.push({ path, isUnlisted, isEncoded, role: "link", text, origin, isTelling: true, matches });
    }
  }
  const rank = ({ role, isUnlisted, isTelling, matches }: Found): number =>
    (role === "destination" ? 8 : role === "link" ? 4 : 0) +
    (isUnlisted ? 4 : 0) +
    (matches.length > 0 ? 2 : 0) +
    (isTelling ? 1 : 0);
  return found
    .sort((a, b) => rank(b) - rank(a))
    .slice(0, MAX_VALUES)
    .map(({ hosted, ...value }) => {
      const matches = value.matches.filter(({ part_ref }) => sources.has(part_ref)).slice(0, MAX_MATCHES);
      const fields = matches.filter(({ part_ref, start, end }) => {
        const source = sources.get(part_ref) as PreparedPart;
        return isField(source.part.content, start, end) || !sentenceAt(source, start).isProse;
      });
      // A record made after the prose may only echo an earlier call that the prose caused.
      const first = Math.min(...matches.map(({ part_ref }) => part_ref));
      const field =
        hosted && hosted.part_ref < first ? hosted : fields.find(({ part_ref }) => part_ref === first);
      const record = field && {
        ...field,
        start: Math.max(0, field.start - RECORD_REACH),
        end: field.end + RECORD_REACH / 2,
      };
      const text = plain(value.text.slice(0, MAX_TEXT)).replace(/^https?:\/\/|\/$/g, "");
      return { ...value, text, matches, fields, isOnRecord: field !== undefined, record };
    });
}
