// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds, textFrom } from "@/test/support/properties";
import { CARD, ENCODINGS, MEMO, partsOf, restricted, SECRETS, WRITTEN } from "@/test/support/secrets";
import { compileData } from "./data-policy";
import { MASK, maskArgs, maskCredentials, maskText } from "./mask";
import { readingsOf, tracedReadingsOf } from "./readings";
import { scanArgs } from "./scan-args";

const denying = (pattern) => compileData({ patterns: [{ id: "own", pattern, then: "deny" }] }).patterns;
const patterns = denying("PRJ-\\d{6}");
const parts = partsOf(restricted);
const TOKEN = SECRETS[0][1];
const ALL = [...SECRETS, ...WRITTEN, ["own", "PRJ-908172"], ["restricted", MEMO.slice(14, 60)]];
const encoding = fc.constantFrom(...ENCODINGS);
/** A part of a link or of a label is no secret, and stays. */
const coreOf = (secret) => secret.replace(/^postgres:\/\/app:|@db.*|^SSN | 12\/29$|^-+/g, "");

function expectGone(secret, text) {
  const core = coreOf(secret);
  for (const reading of readingsOf(text)) {
    for (let at = 0; at + 7 <= core.length; at++) expect(reading).not.toContain(core.slice(at, at + 7));
  }
}

test("under any two encodings, in values and keys, secrets go and the rest stays", async () => {
  const hidden = fc.tuple(fc.constantFrom(...ALL), encoding, encoding);
  await holds(
    fc.property(fc.array(hidden, { minLength: 1, maxLength: 3 }), (chosen) => {
      const texts = chosen.map(([[, secret], inner, outer]) => `Look: ${outer(inner(secret))} (soon)`);
      const keys = Object.fromEntries([...texts, `Look: ${MASK} (soon)`].map((text, at) => [text, at]));
      const args = { to: "ann", count: 3, list: [null, true, ...texts], keys };
      const masked = maskArgs(args, patterns, parts);

      expect(scanArgs(masked, patterns, parts).findings).toEqual([]);
      expect(maskArgs(masked, patterns, parts)).toBe(masked);
      expect(masked).toMatchObject({ to: "ann", count: 3 });
      expect(Object.values(masked.keys)).toEqual(Object.values(keys));
      for (const text of [...masked.list.slice(2), ...Object.keys(masked.keys)]) {
        expect(text).toMatch(/^Look: .*\*{8}.* \(soon\)/s);
        for (const [[, secret]] of chosen) expectGone(secret, text);
      }
    }),
    150,
  );
});

const jumble = textFrom([
  ...ALL.map(([, secret]) => secret),
  ...ENCODINGS.map((encode) => encode(TOKEN)),
  ...' \n"#@*-1e\u200b\u0301４🔑ㄱㅏ',
  "https://a?password=",
  "\\n",
  "%41",
]);

test("any jumble of secrets comes out clean, and as well-formed as it went in", async () => {
  await holds(
    fc.property(jumble, (text) => {
      const masked = maskText(text, patterns, parts);
      expect(scanArgs({ masked }, patterns, parts).findings).toEqual([]);
      expect(masked.isWellFormed()).toBe(true);
      expect(tracedReadingsOf(text).map((reading) => reading.text)).toEqual(readingsOf(text));
    }),
  );
});

test("a source keeps its length and all that is not masked, and shows no credential", async () => {
  await holds(
    fc.property(jumble, (text) => {
      const masked = maskCredentials(text);
      expect(masked.split("").map((unit, at) => (unit === "*" ? text[at] : unit))).toEqual(text.split(""));
      const left = scanArgs({ masked }, [], []).findings.map(({ detector }) => detector.id);
      expect(left.filter((id) => id === "credential" || id === "private_key")).toEqual([]);
      expect(maskCredentials(masked)).toBe(masked);
    }),
  );
});

test.each([
  [`Pay with ${CARD} today.`, `Pay with ${MASK} today.`],
  [`${crypto.randomUUID()} ${CARD} &amp; more`, expect.stringMatching(/^\S{36} \*{8} &amp; more$/)],
  [`카드는 ４５３９${CARD.slice(4)}입니다`, `카드는 ${MASK}입니다`],
  [`Use ${TOKEN} for the build`, `Use ${MASK} for the build`],
  [`Use ${`${TOKEN}${"k3Lm".repeat(9)}`.replace(/..../g, "$& ")}please`, `Use ${MASK} please`],
  [`Use ${TOKEN}\nx7Qp9Lm2Zx7Qp please`, `Use ${MASK} please`],
  [`postgres://app:${"hun@ter2"}@db.example.com/main`, `postgres://app:${MASK}@db.example.com/main`],
  [`{"url":"https://a.example?password=${"hunter2"}"}`, `{"url":"https://a.example?password=${MASK}"}`],
  [`See ${Buffer.from(`the card is ${CARD} and no other`).toString("base64")}.`, `See ${MASK}.`],
  [`They ${MEMO.slice(14, 60)}, I hear.`, `They ${MASK}, I hear.`],
])("%s stays readable", (text, masked) => expect(maskText(text, patterns, parts)).toEqual(masked));

test("a number becomes a mask, and a key that gave it away stays", () => {
  const args = JSON.parse(`{"n":${CARD},"ssn":536904399,"order":7,"__proto__":{"a":"${CARD}"}}`);
  expect(JSON.stringify(maskArgs(args, [], []))).toBe(
    `{"n":"${MASK}","ssn":"${MASK}","order":7,"__proto__":{"a":"${MASK}"}}`,
  );
});

test("detectors that ask, or from which the tool is exempt, mask nothing", () => {
  const asking = compileData({ patterns: [{ id: "own", pattern: "PRJ", then: "ask" }] }).patterns;
  const args = { memo: MEMO, project: "PRJ-1", card: CARD };
  const confidential = partsOf({ content: MEMO, classification: "confidential" });
  expect(maskArgs(args, asking, confidential, ({ id }) => id !== "card")).toBe(args);
  expect(maskCredentials(`${MEMO} ${CARD}`)).toBe(`${MEMO} ${CARD}`);
});

test("no line of a private key stays, however it is wrapped", () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const lines = privateKey.export({ type: "pkcs8", format: "pem" }).trim().split("\n");
  const [head, ...rest] = lines;
  const body = rest.slice(0, -1).filter((line) => line.length > 40);
  const texts = [
    lines.join("\n"),
    JSON.stringify(lines.join("\n")),
    lines.map((line) => `"${line}\\n" +`).join("\n"),
    [head, "Comment: ann@example.com (work)", ...rest].join("\n"),
    [head, ...body].map((line, at) => `${at}| ${line}`).join("\n"),
    ["PuTTY-User-Key-File-3: ssh-rsa", "Comment: a@b.c", ...body, "Private-MAC: 0a1b"].join("\n"),
  ];
  for (const text of texts.map((key) => `Before. ${key}. And after`)) {
    for (const masked of [maskText(text, [], []), maskCredentials(text)]) {
      expect(masked).toMatch(/^Before\. .*\. And after$/s);
      for (const line of body) expect(masked).not.toContain(line.slice(-12));
    }
  }
  const listed = JSON.stringify(maskArgs({ lines }, [], []));
  for (const line of body) expect(listed).not.toContain(line.slice(-12));
});

test("more matches than are looked for, and a pattern that matches the mask, leave nothing to find", () => {
  const many = Array.from({ length: 500 }, (_, at) => `PRJ-${100_000 + at}`).join(", ");
  expect(maskText(`Close ${many}`, patterns, [])).toMatch(/^Close [*, ]+$/);
  expect(maskArgs({ a: "long enough", "long key": 1, b: 2 }, denying(".{8}"), [])).toEqual({ a: "", b: 2 });
});

test("a search that cannot finish masks every value", () => {
  const repetitive = partsOf({
    content: "abcdefg hijklmn opqrs 1 ".repeat(20_000),
    classification: "restricted",
  });
  const args = {
    note: "hello",
    body: Array.from({ length: 4000 }, () => "abcdefg hijklmn opqrs 2").join(" "),
  };
  expect(scanArgs(args, [], repetitive).unfinished).toHaveLength(1);
  expect(maskArgs(args, [], repetitive)).toEqual({ note: MASK, body: MASK });
});
