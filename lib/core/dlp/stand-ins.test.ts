import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "@/test/support/properties";
import { SECRETS, WRITTEN } from "@/test/support/secrets";
import { scanArgs } from "./scan-args";

function answer(text) {
  const actions = scanArgs({ text }, [], []).findings.map(({ detector }) => detector.action);
  return actions.includes("deny") ? "deny" : (actions[0] ?? "pass");
}

const digest = (seed, encoding) => createHash("sha512").update(String(seed)).digest(encoding);
const random = fc.nat().map((seed) => digest(seed, "base64").replace(/\W/g, ""));
const dsn = (password, host = "db.acme.test") => `postgres://app:${password}@${host}/main`;
const pem = (body) => `-----BEGIN PRIV${"ATE"} KEY-----\n${body}\n-----END PRIV${"ATE"} KEY-----`;
const X = "x".repeat(36);
const AWS_ID = `AK${"IA"}Q3EGRZ7XW2LM5TNB`;

const STAND_INS = [
  ...[
    "password",
    "pass",
    "[YOUR-PASSWORD]",
    "%5BYOUR-PASSWORD%5D",
    "<db_password>",
    "YOUR_PASSWORD_HERE",
  ].map((one) => dsn(one)),
  ...["$DB_PASSWORD", "%DB_PASSWORD%", "{{password}}", "%s", "%(password)s", "xxxx", "REDACTED", "..."].map(
    (one) => dsn(one),
  ),
  ...["process.env.DB_PASS", "PGPASSWORD:-password", "encodeURIComponent(password)"].map((name) =>
    dsn(`\${${name}}`),
  ),
  dsn("postgres", "localhost:5432"),
  "https://example.com:8443?from=lee@example.com",
  `AIzaSy${"X".repeat(33)}`,
  "`jdbc:mysql://host/db?user=me&password=<password>`.",
  ...[`ghp_${X}`, `sk-ant-api03-${X}`, `AKIA${"X".repeat(16)}`, "xoxb-your-slack-bot-token-here"],
  `AK${"IA"}IOSFODNN7EXAMPLE`,
  `aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/${"bPxRfiCY"}EXAMPLEKEY`,
  `sk_${"test"}_4eC39HqLyjWDarjtT1zdp7dc`,
  `https://hooks.slack.com/${"services"}/T00000000/B00000000/${"X".repeat(24)}`,
  `eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.${"eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiwiaWF0IjoxNTE2MjM5MDIyfQ"}.SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c`,
  ...["4242 4242 4242 4242", "4111111111111111", "4000-0025-0000-3155", "3782 822463 10005"],
  pem("..."),
  pem("<your private key>"),
];

test.each(STAND_INS)("%s passes", (text) => {
  for (const form of [text, `Use ${text} for now`, JSON.stringify({ text })])
    expect(answer(form), form).toBe("pass");
});

test.each([
  dsn("changeme"),
  dsn("supersecret"),
  dsn("[correct-horse]"),
  dsn("$uperman"),
  `ghp_${"abcdefghijklmnopqrstuvwxyz0123456789"}`,
  "xoxb-made-up-for-our-tutorial",
  pem("MIIEvQIBADANBg..."),
])("a person is asked about %s", (text) => expect(answer(text)).toBe("ask"));

test("a secret beside a stand-in is refused", async () => {
  const spaced = SECRETS.map(([id, secret]) => [id, secret.replace(/.{4}/g, "$& ")]);
  await holds(
    fc.property(
      fc.constantFrom(...STAND_INS),
      fc.constantFrom(...SECRETS, ...WRITTEN, ...spaced),
      fc.constantFrom(", ", " and ", "\n# "),
      (standIn, [, secret], joint) => {
        expect(answer(standIn + joint + secret)).toBe("deny");
        expect(answer(secret + joint + standIn)).toBe("deny");
      },
    ),
  );
});

test("a secret is refused inside a stand-in's brackets, and with its words", async () => {
  await holds(
    fc.property(random, fc.constantFrom("example", "EXAMPLE", "password", "your", X), (letters, word) => {
      const [short, long] = [`${letters.slice(0, 14)}7q2`, letters.slice(0, 36)];
      const passwords = [
        `[${short}]`,
        `<${word}-${short}>`,
        `\${${short}}`,
        `\${PASS:-${short}}`,
        `{{${short}}}`,
        word + short,
        `${word}@${short}`,
      ];
      const tokens = [
        `ghp_${word}${long}`,
        `ghp_${long}${word}`,
        `ghp_${X}_${long}`,
        `AKIAIOSFODNN7${"EXAMPLE"}${long}`,
      ];
      for (const text of [...passwords.map((one) => dsn(one)), ...tokens, pem(`${word}\n${long}`)])
        expect(answer(text), text).toBe("deny");
    }),
    100,
  );
});

test("a presigned link passes, but not its key's id elsewhere, nor a secret in it", async () => {
  await holds(
    fc.property(fc.nat(), random, (seed, token) => {
      const file = "https://files.s3.amazonaws.com/a.pdf?";
      const links = [
        `${file}X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=${AWS_ID}%2F20300101%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Date=20300101T000000Z&X-Amz-Security-Token=${token}&X-Amz-Signature=${digest(seed, "hex").slice(0, 64)}`,
        `${file}AWSAccessKeyId=${AWS_ID}&Expires=1893456000&Signature=${token.slice(0, 27)}%3D`,
      ];
      for (const link of links) {
        expect(answer(link), link).toBe("pass");
        for (const secret of [AWS_ID, SECRETS[0][1], SECRETS[3][1]])
          expect(answer(`${link}&token=${secret}`)).toBe("deny");
      }
    }),
    100,
  );
});
