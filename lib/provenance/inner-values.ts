import type { InnerValue } from "@/lib/schema/trace";

export type FoundValue = Pick<InnerValue, "kind" | "text" | "start" | "end">;

const CANDIDATE = /\d(?:[ -]?\d){6,}|[^\s,;<>()"]+/g;

/** The links, addresses and long numbers in a leaf. */
export function innerValues(text: string): FoundValue[] {
  return [...text.matchAll(CANDIDATE)].flatMap(({ 0: word, index: start }) => {
    const bare = word.replace(/[.:!?]$/, "");
    const isLink = /:\/\/|\w\.[a-z]{2,}\//i.test(bare);
    const kind = isLink
      ? "url"
      : /.@./.test(bare)
        ? "email"
        : /\d(?:[ -]?\d){6}/.test(bare)
          ? "number"
          : null;
    return kind ? [{ kind, text: bare, start, end: start + bare.length }] : [];
  });
}
