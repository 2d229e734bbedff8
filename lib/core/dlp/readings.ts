import {
  decodeEscapes,
  type Rewritten,
  rewrite,
  rewriteBase64Runs,
  rewriteEscapes,
} from "@/lib/core/provenance/decode";

const UNUSUAL = /[^\t\n\r -~]/;
/** With the character before it, which an accent may join. */
const UNUSUAL_RUN = /[\t\n\r -~]?[^\t\n\r -~]+/g;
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

/** Character by character, unless that gives another text than the run as a whole. */
function rewriteUnusual(source: Rewritten): Rewritten {
  return rewrite(source, UNUSUAL_RUN, (run, replace) => {
    const plain = reveal(run);
    if (plain === run) return;
    const characters = [...run];
    const each = characters.map(reveal);
    if (each.join("") !== plain) return replace(0, run.length, plain);
    let at = 0;
    for (const [index, character] of characters.entries()) {
      if (each[index] !== character) replace(at, at + character.length, each[index] as string);
      at += character.length;
    }
  });
}

function rewriteHex(source: Rewritten): Rewritten {
  if (!HEX_HINT.test(source.text)) return source;
  return rewrite(source, HEX_TEXT, (run, replace) =>
    replace(0, run.length, Buffer.from(run.replace(/[ :]/g, ""), "hex").toString()),
  );
}

type Step = (source: Rewritten) => Rewritten;

function untraced(decode: (text: string) => string): Step {
  return (source) => {
    const text = decode(source.text);
    return text === source.text ? source : { text, edits: [] };
  };
}

const TRACED = [rewriteUnusual, rewriteEscapes, rewriteBase64Runs, rewriteHex];
const QUICK = [untraced(reveal), untraced(decodeEscapes), rewriteBase64Runs, rewriteHex];

function stagesOf(text: string, steps: Step[]): Rewritten[] {
  let latest: Rewritten = { text, edits: [] };
  const stages = [latest];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const before = stages.length;
    for (const step of steps) {
      const next = step(latest);
      if (next === latest || next.text === latest.text) continue;
      stages.push(next);
      latest = next;
    }
    if (stages.length === before) break;
  }
  return stages;
}

/** The text, and each stage of its decoding: a later stage can garble what an earlier one showed. */
export function readingsOf(text: string): string[] {
  return stagesOf(text, QUICK).map((stage) => stage.text);
}

/** The same readings, each with the way back to the text, which takes longer. */
export function tracedReadingsOf(text: string): Rewritten[] {
  return stagesOf(text, TRACED);
}
