import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitInvisible } from "./split-invisible";

const shown = (text) =>
  splitInvisible(text)
    .map((piece) => (piece.kind === "hidden" ? `[${piece.text}]` : piece.text))
    .join("");

test.each([
  ["안녕 🙂\nbye", "안녕 🙂\nbye"],
  ["a\0b", "a[U+0000]b"],
  ["a\u200b\u200b\u202eb", "a[U+200B×2 U+202E]b"],
  ["a\u00a0b\u3164", "a[U+00A0]b[U+3164]"],
  ["half \ud83d", "half [U+D83D]"],
  ["a\r\nb\rc\td", "a␍\nb[U+000D]c⇥\td"],
  ["ok\u{E0068}\u{E0069}", "ok[hidden: hi]"],
])("%j is shown as %j", (text, expected) => expect(shown(text)).toBe(expected));

test("no control, format or ignorable character reaches the page", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      expect(shown(text).replace(/[\t\n]/g, "")).not.toMatch(/[\p{C}\p{Default_Ignorable_Code_Point}]/u);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
