/** A double keeps any decimal of this many digits. */
const SAFE_DIGITS = 15;

/** Whether a JSON number comes back as the same decimal after a trip through a double. */
export function keepsItsDigits(literal: string): boolean {
  if (literal.length <= SAFE_DIGITS && !/e/i.test(literal)) return true;
  const number = Number(literal);
  if (!Number.isFinite(number)) return false;
  const printed = String(number);
  return printed === literal || magnitudeOf(printed) === magnitudeOf(literal);
}

/** Stricter than `keepsItsDigits`: a double must also be this very integer, and `-0` is printed without its sign. */
export function fitsDouble(literal: string): boolean {
  if (literal.startsWith("-0") && Object.is(Number(literal), -0)) return false;
  if (literal.length > SAFE_DIGITS && /^-?\d+$/.test(literal)) return Number.isSafeInteger(Number(literal));
  return keepsItsDigits(literal);
}

/** One spelling for `1200.0`, `1.2e3` and `12e2`. */
function magnitudeOf(literal: string): string {
  const [mantissa = "", exponent = "0"] = literal.toLowerCase().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return "0";
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return `${digits.slice(first, end)}e${Number(exponent) + whole.length - end}`;
}
