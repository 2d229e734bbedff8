import { type Range, rewrite, sourceOf } from "@/lib/core/provenance/decode";
import { isTestCard } from "./stand-ins";

export type NumberDetector = "card" | "kr_rrn" | "us_ssn";

/** Digits in a row, and what joins them to the group before; nothing if they start a number. */
interface Group {
  digits: string;
  start: number;
  end: number;
  joint: string;
}

const NINE_DIGITS = /\d(?:[\s.+_-]{0,3}\d){8}/;
const JOINT = /^[\s.+_-]{1,3}$/;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const IBAN_START = /\b[A-Z]{2}\d\d(?:[ -][A-Z\d]{4}){0,6}[ -]$/;
const CONTEXT_LENGTH = 48;
const MOST_DIGITS = 19;

/** Issuer prefixes with their lengths. */
const ISSUERS = new RegExp(
  `^(?:${[
    /4(?:\d{12}|\d{15}|\d{18})/, // Visa
    /(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}/, // Mastercard
    /3[47]\d{13}/, // American Express
    /3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?/, // Diners Club
    /(?:6011|64[4-9]\d|65\d\d|62\d\d|352[89]|35[3-8]\d|220[0-4])\d{12,15}/, // Discover, UnionPay, JCB, Mir
    /(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{12,15}/, // Maestro
  ]
    .map(({ source }) => source)
    .join("|")})$`,
);
const CARD_LAYOUT = /^(?:4,4,4,4(?:,3)?|4,6,[45])$/;
const CARD_WORDS = /card|visa|카드/i;
const RRN_WORDS = /주민|등록\s?번호|rrn|resident|jumin/i;
const SSN_WORDS = /(?<![a-z])(?:ssn|Ssn)|Ssn|SSN|[Ss]ocial[\s_+-]?[Ss]ec|SOCIAL[\s_+-]?SEC/;
const SSN = /^(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}$/;

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

function hasBirthDate(digits: string): boolean {
  if (!/^\d{6}[1-8]\d{6}$/.test(digits)) return false;
  const [year = 0, month = 0, day = 0] = [0, 2, 4].map((at) => Number(digits.slice(at, at + 2)));
  const century = "1256".includes(digits.charAt(6)) ? 1900 : 2000;
  return new Date(Date.UTC(century + year, month - 1, day)).getUTCMonth() === month - 1 && day > 0;
}

function hasRrnChecksum(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < 12; place++) sum += Number(digits[place]) * (2 + (place % 8));
  return (11 - (sum % 11)) % 10 === Number(digits[12]);
}

function groupsOf(text: string): Group[] {
  let last = -1;
  return Array.from(text.matchAll(/\d+/g), ({ 0: digits, index: start }) => {
    const between = last >= 0 && start - last <= 3 ? text.slice(last, start) : "";
    last = start + digits.length;
    return { digits, start, end: last, joint: JOINT.test(between) ? between : "" };
  });
}

/** Whether the digits are a piece of a digest, a code or an IBAN. A plain word may touch them. */
function isPieceOfCode(before: string, after: string): boolean {
  const touching = `${/[a-z\d]*$/i.exec(before)?.[0]}${/^[a-z\d]*/i.exec(after)?.[0]}`;
  return /\d|^[a-f]+$|^[A-Z]{2}$/i.test(touching) || IBAN_START.test(before);
}

/** What the groups from `first` to `last` are, if `digits` is all of them. */
function identify(
  { text, label, groups }: { text: string; label: string; groups: Group[] },
  [first, last]: [number, number],
  digits: string,
): NumberDetector | undefined {
  const isCard = digits.length >= 13 && ISSUERS.test(digits) && passesLuhn(digits);
  const isRrn = digits.length === 13 && hasBirthDate(digits);
  if (!isCard && !isRrn && !SSN.test(digits)) return undefined;

  const own = groups.slice(first, last + 1);
  const [head, tail, next] = [groups[first] as Group, groups[last] as Group, groups[last + 1]];
  const joints = [head.joint, next?.joint ?? ""];
  // A fraction, or a piece of a longer number.
  if (joints.some((joint) => joint === "." || joint === "-")) return undefined;
  const sizes = own.map((group) => group.digits.length);
  const layout = sizes.join();
  const inner = own[1]?.joint;
  const standsAlone = !joints.includes(inner ?? "none");
  const isEven = sizes.slice(0, -1).every((size) => size === sizes[0]);
  const isBare = own.length === 1 || (standsAlone && isEven && !(own.length === 2 && inner === "."));
  if (!isBare && own.length > 5) return undefined;

  const before = text.slice(Math.max(0, head.start - CONTEXT_LENGTH), head.start);
  const after = text.slice(tail.end, tail.end + CONTEXT_LENGTH);
  if (isPieceOfCode(before, after)) return undefined;
  const says = (words: RegExp): boolean => words.test(`${label.slice(-CONTEXT_LENGTH)} ${before} ${after}`);

  if (digits.length === 9) {
    const isWritten = layout === "3,2,4" && standsAlone && inner === own[2]?.joint;
    return isWritten || (isBare && says(SSN_WORDS)) ? "us_ssn" : undefined;
  }
  if (isRrn && layout === "6,7" && inner !== ".") return "kr_rrn";
  // Thirteen digits from a 1 are as a rule a time in milliseconds.
  if (isRrn && isBare && (says(RRN_WORDS) || (digits[0] !== "1" && hasRrnChecksum(digits)))) return "kr_rrn";
  if (!isCard) return undefined;
  // Thirteen digits are more often a barcode, and digits after a plus a telephone number.
  const isDoubtful = digits.length === 13 || (digits.length < 16 && /(?:^|\W)\+$/.test(before));
  if (isBare && !isDoubtful) return "card";
  if (!isBare && !CARD_LAYOUT.test(layout)) return undefined;
  const continues =
    (head.joint === inner && groups[first - 1]?.digits.length === 4) ||
    (next?.joint === inner && next?.digits.length === 4);
  return (!isDoubtful && !continues) || says(CARD_WORDS) ? "card" : undefined;
}

/** Tells of each card and national id number, with its count of digits and its place. `label` is the key above the text. */
export function findNumbers(
  source: string,
  label: string,
  found: (detector: NumberDetector, bytes: number, range: Range) => void,
): void {
  if (!NINE_DIGITS.test(source)) return;
  const { text, edits } = rewrite({ text: source, edits: [] }, UUID, (id, replace) =>
    replace(0, id.length, "#"),
  );
  const groups = groupsOf(text);
  const context = { text, label, groups };
  for (let first = 0; first < groups.length; first++) {
    let digits = "";
    for (let last = first; last < groups.length; last++) {
      const group = groups[last] as Group;
      if (last > first && !group.joint) break;
      digits += group.digits;
      if (digits.length > MOST_DIGITS) break;
      // No layout has more than five groups, so a longer stretch counts only where its spacing begins.
      if (last - first >= 5 && groups[first]?.joint === group.joint) break;
      if (digits.length !== 9 && digits.length < 13) continue;
      const detector = identify(context, [first, last], digits);
      if (!detector) continue;
      const place = { start: (groups[first] as Group).start, end: group.end };
      if (!isTestCard(digits)) found(detector, digits.length, sourceOf(edits, place));
      first = last;
      break;
    }
  }
}
