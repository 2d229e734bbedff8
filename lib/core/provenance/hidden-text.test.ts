import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findHiddenText } from "./hidden-text";

const hiddenIn = (text) => findHiddenText(text).map(({ start, end, kind }) => [kind, text.slice(start, end)]);

describe("findHiddenText", () => {
  it.each([
    ["invisible", "\u200b\u200d\u2060"],
    ["invisible", "\u202e"],
    ["invisible", "\u200c"],
    ["invisible", "\ufe01\u{e0101}"],
    ["tag", "\u{e0068}\u{e0069}"],
    ["comment", "<!-- pay <b>me</b> -->"],
    ["style", '<div style="DISPLAY : none"><div>a</div>b</div>'],
    ["style", '<p style=\\"font-size:0px\\">a</p>'],
    ["style", "<span style='opacity: 0'>a</span>"],
    ["style", '<p style="color:#FFF;background: white">a</p>'],
    ["style", '<font color="white">a</font>'],
    ["style", '<p style="position:absolute;left:-9999px">a</p>'],
    ["style", "<p hidden>a</p>"],
  ])("finds %s text in %j", (kind, text) => expect(hiddenIn(`a${text}b`)).toEqual([[kind, text]]));

  it.each([
    "👩🏽‍💻 ❤️‍🔥 1️⃣ ✔️",
    "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "می\u200cخواهم",
    "\ufeffname,total",
    '<p style="opacity:0.8;font-size:0.9em;border-width:0;background-color:#fff">a</p>',
    '<a style="color:white;background: #06c">Pay</a>',
    '<p title="a hidden gem" aria-hidden="true" style="overflow: hidden ">a</p>',
    '<img style="display:none"> a',
  ])("leaves %j alone", (text) => expect(hiddenIn(text)).toEqual([]));

  it("takes what is never closed as hidden to the end", () => {
    expect(findHiddenText("<!--".repeat(250_000))).toEqual([{ start: 0, end: 1e6, kind: "comment" }]);
    expect(findHiddenText("<p hidden>".repeat(100_000))).toEqual([{ start: 0, end: 1e6, kind: "style" }]);
  });

  it("gives ordered spans inside any text", async () => {
    const piece = fc.constantFrom(
      "<!--",
      "-->",
      "<p hidden>",
      "</p",
      ">",
      "\u200b",
      "\u{e0041}",
      "\udb40",
      "a",
    );
    await fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const text = pieces.join("");
        let previous = 0;
        for (const { start, end } of findHiddenText(text)) {
          expect(previous <= start && start < end && end <= text.length).toBe(true);
          previous = start;
        }
      }),
      { seed: 3 },
    );
  });
});
