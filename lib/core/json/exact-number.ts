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
