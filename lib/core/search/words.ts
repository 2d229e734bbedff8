// A text and a query are brought to one form, words with a space before each, so that matching is finding a substring.

/** These scripts put no spaces between words, or add endings without one. Their words are taken to be each pair of letters. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]{1,1000}/gu;
const NOT_ASCII = /[^\0-\x7f]/;
const ACCENTS_AND_INVISIBLES = /[\u0300-\u036f]|\p{Default_Ignorable_Code_Point}/gu;
const NO_WORD = /[^\p{L}\p{N}\p{M}\p{So}.]/gu;
/** A point between digits is part of its word. */
const LOOSE_POINT = /\.(?!\d)|(?<!\d)\./g;
const THOUSANDS = /(?<=\d)[,'](?=\d{3}(?!\d))/g;
/** The `Email` of `sendEmail`, and the `2044` of `INV2044`. */
const INNER_WORD = /[a-z](?=([A-Z][a-z]{2,24}))|[a-zA-Z](?=(\d{3,24})\b)/g;
const GROUPED = /^\d{1,3}(?:[,']\d{3})+(?:\.\d+)?$|^\d+\.\d+$/;
const DECIMAL_COMMA = /^(?:\d{1,3}(?:\.\d{3})+|\d+),\d{1,2}$/;
/** Keeps the words of two values from being read as one phrase. */
const BETWEEN_VALUES = " | ";

function inPairs(run: string): string {
  const letters = [...run];
  return ` ${letters.map((letter, index) => letter + (letters[index + 1] ?? "")).join(" ")} `;
}

function wordsOf(text: string): string {
  const spaced = NOT_ASCII.test(text)
    ? text
        .normalize("NFKD")
        // By way of capitals, so that ß is ss.
        .toLowerCase()
        .toUpperCase()
        .toLowerCase()
        .replaceAll("ς", "σ")
        .replace(ACCENTS_AND_INVISIBLES, "")
        .normalize("NFC")
        .replace(NO_WORD, " ")
        .replace(LOOSE_POINT, " ")
        .replace(/\p{So}/gu, " $& ")
        .replace(UNSPACED, inPairs)
    : text
        .toLowerCase()
        .replace(/[^a-z\d. ]/g, " ")
        .replace(LOOSE_POINT, " ");
  return spaced.replace(/ {2,}/g, " ").trim();
}

/** The words of these values, with the other forms in which someone may type them. */
export function searchText(values: Iterable<string>): string {
  const forms = new Set<string>();
  for (const value of values) {
    forms.add(wordsOf(value));
    const ungrouped = value.replace(THOUSANDS, "");
    if (ungrouped !== value) forms.add(wordsOf(ungrouped));
    for (const [, word, number] of value.matchAll(INNER_WORD))
      forms.add((word ?? number ?? "").toLowerCase());
  }
  return ` ${[...forms].join(BETWEEN_VALUES)} `;
}

/** An amount as it is written for people stands for its value, and not for every number that starts like it. */
function amountForms(term: string): string[] {
  const bare = term.replace(/^[\p{Sc}+-]+|\p{Sc}$/gu, "");
  const written = DECIMAL_COMMA.test(bare) ? bare.replaceAll(".", "").replace(",", ".") : bare;
  if (!GROUPED.test(written)) return [];
  const plain = written.replace(/[,']/g, "");
  return plain.includes(".")
    ? [` ${plain}`, ` ${plain.replace(/\.?0*$/, "")} `]
    : [` ${plain} `, ` ${plain}.`];
}

/** A text matches if, for each of a query's terms, it includes one of the term's forms. */
export type Terms = string[][];

/** A term is what stands between spaces or in double quotes. A query without a letter or digit has none. */
export function termsOf(query: string): Terms {
  return [...new Set(query.match(/"[^"]+"|\S+/g))].flatMap((term) => {
    const words = wordsOf(term);
    return words ? [[...new Set([` ${words}`, ...amountForms(term)])]] : [];
  });
}
