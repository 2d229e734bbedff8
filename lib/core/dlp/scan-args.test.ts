import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CARD, ENCODINGS, MEMO, partsOf, restricted, SECRETS, WRITTEN } from "@/test/support/secrets";
import { classifyParts } from "./classify-parts";
import { findCopied } from "./copied-text";
import { scanArgs } from "./scan-args";

const found = (args, parts = []) => [
  ...new Set(scanArgs(args, [], parts).findings.map(({ detector }) => detector.id)),
];
const encoding = fc.constantFrom(...ENCODINGS);

test("a secret is found under any two encodings, as a value or a key, and its path never holds it", async () => {
  await fc.assert(
    fc.property(
      fc.constantFrom(...SECRETS, ...WRITTEN),
      encoding,
      encoding,
      fc.boolean(),
      ([id, secret], inner, outer, asKey) => {
        const text = `See ${outer(inner(secret))} now`;
        const { findings } = scanArgs({ list: [asKey ? { [text]: { deep: CARD } } : text] }, [], []);
        expect(findings.map(({ detector }) => detector.id)).toContain(id);
        for (const { path } of findings) expect(path).toBe("/list/0");
      },
    ),
    { seed: 1, numRuns: 600 },
  );
});

test.each(SECRETS)("a spaced %s is found", (id, secret) => {
  for (const size of [1, 4]) {
    expect(found({ text: `It is ${secret.replace(new RegExp(`.{${size}}`, "g"), "$& ")}, thanks` })).toEqual([
      id,
    ]);
  }
});

test("numbers count as JSON numbers, and a key gives context", () => {
  expect(found({ n: Number(CARD) })).toEqual(["card"]);
  expect(found({ ssn: 536904399 })).toEqual(["us_ssn"]);
  expect(found({ order: 536904399 })).toEqual([]);
});

test.each([
  "4111 1111 1111 1112",
  `DE89 ${CARD.replace(/..../g, "$& ")}00`,
  `DE89${CARD}00`,
  `${CARD}77777`,
  `0.${CARD}`,
  `9999 ${CARD.replace(/..../g, "$& ")}9999`,
  "41111111-1111-1111-8abc-0123456789ab",
  `ab${CARD}fe`,
  "1704151234567",
  "901301-1234567",
  "666-12-3456, 123-00-4567, 1-536-90-4399",
  "ghp_ tokens are what GitHub hands out for personal access since 2021",
  "ASIA PACIFIC SALES REPORT 2024 and a task-management-system-overview",
  "https://example.com:8443/a@b and postgres://app:<password>@db",
])("%s is clean", (text) => expect(found({ text })).toEqual([]));

test.each(["agreed to buy the northern plant before spring", "EMP-48213", "j.doe@corp.example"])(
  "“%s” is found under any encoding, unless the user or a public part says it",
  (text) => {
    for (const encode of ENCODINGS.filter((_, index) => index !== 1 || text.length > 8))
      expect(found({ q: encode(text) }, partsOf(restricted))).toEqual(["restricted"]);
    const open = { content: `About ${text} please`, classification: "public" };
    expect(found({ q: text }, partsOf(restricted, open))).toEqual([]);
    expect(
      found({ q: text }, partsOf(restricted, { content: open.content, turn: 1, trusted: true })),
    ).toEqual([]);
    expect(found({ q: text }, partsOf(restricted, { ...open, supplied_by: "agent" }))).toEqual([
      "restricted",
    ]);
    expect(found({ q: text }, partsOf(restricted, { ...open, derived_from: ["p0"] }))).toEqual([
      "restricted",
    ]);
  },
);

test("amounts and text cut into words count; common words and dates do not", () => {
  const parts = partsOf(restricted);
  expect(found({ amount: 1284550.5 }, parts)).toEqual(["restricted"]);
  expect(found({ words: MEMO.slice(0, 60).split(" ") }, parts)).toEqual(["restricted"]);
  expect(found({ text: "The board meets before spring, on 2024-05-15." }, parts)).toEqual([]);
});

test("classification passes down a chain, whatever the order and authority", () => {
  const parts = partsOf(
    { content: MEMO, derived_from: ["p1"], authority: "system", trusted: true },
    { content: "b", derived_from: ["p2", "p0"] },
    { content: "c", classification: "confidential" },
  );
  expect(found({ q: "EMP-48213" }, parts)).toEqual(["confidential"]);
});

test("padding hides nothing, and a search that runs out says so", () => {
  const padding = Array.from({ length: 20_000 }, () => "The board has");
  expect(found({ padding, last: MEMO.slice(14, 60) }, partsOf(restricted))).toEqual(["restricted"]);
  const [result] = findCopied([{ text: MEMO, continues: true }], classifyParts(partsOf(restricted)), 4);
  expect(result.isComplete).toBe(false);
});
