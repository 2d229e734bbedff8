import { decodeBase64Runs, decodeEscapes } from "@/lib/core/provenance/decode";

const UNUSUAL = /[^\t\n\r -~]/;
const TAG = /[\u{e0020}-\u{e007e}]/gu;
const UNSEEN = /[\p{Default_Ignorable_Code_Point}\p{Cf}]|[^\P{Cc}\t\n\r]/gu;
const DASH = /[\u2010-\u2015\u2212]/g;
/** Only the bytes of UTF-8 text, so that a digest is seldom taken for it. */
const HEX_CHARACTER = String.raw`(?:[2-7][\da-f]|0[9ad]|[c-e][\da-f](?:[ :]?[89ab][\da-f]){1,2}|f[0-4](?:[ :]?[89ab][\da-f]){3})`;
const HEX_TEXT = new RegExp(`${HEX_CHARACTER}(?:[ :]?${HEX_CHARACTER}){5,4096}`, "gi");
const HEX_HINT = /\d[\da-f][ :]?[\da-f]{2}[ :]?[\da-f]{2}[ :]?[\da-f]{2}/i;
const MAX_ROUNDS = 4;

function reveal(text: string): string {
  if (!UNUSUAL.test(text)) return text;
  return text
    .replace(TAG, (tag) => String.fromCharCode((tag.codePointAt(0) as number) & 0x7f))
    .replace(UNSEEN, "")
    .normalize("NFKC")
    .replace(DASH, "-");
}

function decodeHex(text: string): string {
  if (!HEX_HINT.test(text)) return text;
  return text.replace(HEX_TEXT, (run) => Buffer.from(run.replace(/[ :]/g, ""), "hex").toString());
}

const STEPS = [reveal, decodeEscapes, decodeBase64Runs, decodeHex];

/** The text, and each stage of its decoding: a later stage can garble what an earlier one showed. */
export function readingsOf(text: string): string[] {
  const readings = [text];
  let latest = text;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const before = readings.length;
    for (const step of STEPS) {
      const next = step(latest);
      if (next !== latest) readings.push(next);
      latest = next;
    }
    if (readings.length === before) break;
  }
  return readings;
}
