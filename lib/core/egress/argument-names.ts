// What an argument's name says of its value, where the value's looks do not settle it.
import type { JsonObject } from "@/lib/core/schema/common";

/** Only a name's end counts, which bounds the cost of the patterns. */
const NAME_LENGTH = 64;

/** Several questions are asked about one name in a row. */
let latest = { name: "", words: "" };

/** `inReplyTo` and `In-Reply-To` as `_in_reply_to`. */
function wordsOf(name: string): string {
  if (name !== latest.name) {
    const spaced = name.slice(-NAME_LENGTH).replace(/(?<=[a-z])(?=[A-Z])/g, "_");
    latest = { name, words: `_${spaced.toLowerCase()}`.replace(/[^a-z]+/g, "_").replace(/_$/, "") };
  }
  return latest.words;
}

function named(pattern: RegExp): (name: string) => boolean {
  return (name) => pattern.test(wordsOf(name));
}

const LINK = "(?:url|uri|href|link|endpoint|webhook|host|hostname|domain|website)";

/** Each takes a key, or a JSON Pointer that ends in one. */
export const namesLink = named(new RegExp(`${LINK}(?:s|_list)?$`));
export const namesLinks = named(new RegExp(`${LINK}(?:s|_list)$`));
export const namesPage = named(/(?:url|href|link)s?$/);
export const namesRecipient = named(
  /(?:(?<!_in_reply)_to|_b?cc|recipients?|emails|attendees|invitees|participants)$/,
);
export const namesIdentifier = named(
  /(?:_(?:id|[gu]?uid|jid|ref|reference|key|tag|version|package|dependenc(?:y|ie)|module|image|unit|service)|(?:message|msg|cal|event)u?id|in_reply_to)s?$/,
);
export const namesVocabulary = named(/_(?:schema|namespace|xmlns)$/);
export const namesFile = named(/(?:path|file|file_?name|_dir|directory|folder)s?$/);

const namesContent = named(/_(?:contents?|(?:new|old|file)_(?:str|string|text|source))$/);
const namesCode = named(/_(?:patch|diff|code|snippet|function|expression)$/);

/** Whether the argument at this path is code, or the text of a file that another argument names. */
export function isFileText(args: JsonObject, path: string): boolean {
  return namesCode(path) || (namesContent(path) && (path.startsWith("/files/") || namesAFile(args)));
}

const withFile = new WeakMap<JsonObject, boolean>();

function namesAFile(args: JsonObject): boolean {
  return withFile.getOrInsertComputed(args, () => Object.keys(args).some(namesFile));
}
