const WORD = 1;
const SPACE = 2;
const SINGLE = 3;

/** In these scripts a word can follow a value without a space, so each character stands alone. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]/u;

/** By UTF-16 code unit, filled in on first sight. */
const classes = new Uint8Array(0x10000);
const folded = new Uint16Array(0x10000);

function classOf(code: number): number {
  return classes[code] || learn(code);
}

function learn(code: number): number {
  const char = String.fromCharCode(code);
  const isWord = /\p{Mn}/u.test(char) || (/[\p{L}\p{N}\p{M}]/u.test(char) && !UNSPACED.test(char));
  const found = /\s/.test(char) ? SPACE : isWord ? WORD : SINGLE;
  const lower = char.toLowerCase();
  // Only true pairs of upper and lower case fold: the Kelvin sign is not a `k`.
  folded[code] = found === SPACE ? 0x20 : lower.toUpperCase() === char ? lower.charCodeAt(0) : code;
  classes[code] = found;
  return found;
}

export function isWordAt(text: string, index: number): boolean {
  return index >= 0 && index < text.length && classOf(text.charCodeAt(index)) === WORD;
}

/** Cuts text into words, runs of white space and single other characters. Hashes ignore case and spacing. */
export function forEachToken(text: string, visit: (hash: number, start: number) => void): void {
  let index = 0;
  while (index < text.length) {
    const start = index;
    const first = text.charCodeAt(index++);
    const kind = classOf(first);
    let hash = folded[first] as number;
    for (; kind !== SINGLE && index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (classOf(code) !== kind) break;
      if (kind === WORD) hash = (Math.imul(hash, 0x01000193) + (folded[code] as number)) & 0x3fffffff;
    }
    visit(hash, start);
  }
}

/** Whether two texts differ in nothing but letter case and the width of their white space. */
export function isSameText(left: string, right: string): boolean {
  if (left === right) return true;
  const [a, b] = [left.replace(/\s+/g, " "), right.replace(/\s+/g, " ")];
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) {
    if (foldedAt(a, index) !== foldedAt(b, index)) return false;
  }
  return true;
}

function foldedAt(text: string, index: number): number {
  const code = text.charCodeAt(index);
  classOf(code);
  return folded[code] as number;
}
