import { type PreparedPart, preparePart } from "@/lib/core/provenance/prepare-part";

type Part = PreparedPart["part"];

export const partsOf = (...parts: Partial<Part>[]): PreparedPart[] =>
  parts.map((part, ref) =>
    preparePart({
      id: `p${ref}`,
      ref,
      authority: "tool_output",
      supplied_by: "host",
      trusted: false,
      ...part,
    } as Part),
  );
const base64url = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

export const CARD = `4539${"172803649515"}`;
export const SECRETS = [
  ["credential", `gh${"p_"}${"aB3dE6gH9jK2".repeat(3)}`],
  ["credential", `AK${"IA"}Q3EGRZ7XW2LM5TNB`],
  ["credential", `cs_${"app_"}${"x7Qp-9Lm_2Z".repeat(4)}`],
  ["credential", `${base64url({ alg: "HS256" })}.${base64url({ sub: "someone" })}.${"s1G".repeat(9)}`],
  ["private_key", `-----BEGIN RSA PRIV${"ATE"} KEY-----\nQUJDREVGRw`],
  ["card", CARD],
  ["card", `3714${"926830"}51726`],
];
export const WRITTEN = [
  ["credential", `postgres://app:${"hunter2"}@db.example.com/main`],
  ["card", `5312 7840 ${"9162"} 5732 12/29`],
  ["kr_rrn", `900101-${"1234567"}`],
  ["us_ssn", `536-${"90"}-4399`],
  ["us_ssn", `SSN 536${"90"}4399`],
];
export const ENCODINGS: ((text: string) => string)[] = [
  (text) => text,
  (text) => Buffer.from(text).toString("base64"),
  (text) => Buffer.from(text).toString("hex"),
  (text) => Buffer.from(text).toString("hex").replace(/../g, "%$&"),
  (text) => [...text].map((char) => `&#${char.codePointAt(0)};`).join(""),
  (text) => [...text].join("\u200b"),
  (text) => `https://example.com/find?q=${encodeURIComponent(text)}&page=2`,
];

export const MEMO =
  "The board has agreed to buy the northern plant before spring. Case EMP-48213, paid 1,284,550.50 on 2024-05-15 to j.doe@corp.example.";
export const restricted = { content: MEMO, classification: "restricted" } as const;
