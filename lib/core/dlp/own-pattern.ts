import { RE2JS } from "re2js";

/** Each further match may read the rest of the text again, so only the first ones are counted. */
export const MOST_MATCHES = 32;

export interface Match {
  text: string;
  start: number;
}

/** Throws unless RE2 can run the pattern. The result gives a text's first matches, in linear time. */
export function compilePattern(pattern: string): (text: string) => Match[] {
  const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
  if (compiled.test("")) throw new Error("it matches empty text, and so every call");
  return (text) => {
    const matches: Match[] = [];
    if (!compiled.test(text)) return matches;
    const matcher = compiled.matcher(text);
    while (matches.length < MOST_MATCHES && matcher.find())
      matches.push({ text: matcher.group() ?? "", start: matcher.start() });
    return matches;
  };
}
