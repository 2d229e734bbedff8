import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "@/test/support/properties";
import { compileAllowlist } from "./allowlist";
import { readDestinations } from "./read-destinations";

const allowlist = compileAllowlist([
  { kind: "url", match: "example.com" },
  { kind: "url", match: "https://api.example.org/v1/" },
  { kind: "email", match: "*@example.com" },
]);

function answer(args, rules = []) {
  const { destinations, unreadable } = readDestinations(args, rules, { undeclared: true });
  const unlisted = destinations.filter((one) => !allowlist.find(one, { now: new Date() }));
  if (unreadable.length > 0 || unlisted.some(({ guessed }) => !guessed)) return "deny";
  return unlisted.length > 0 ? "ask" : "pass";
}

const escaped = (text) => text.replace(/[/@.]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
const asText = fc.constantFrom(
  (value) => JSON.stringify(value),
  (value) => `\n${JSON.stringify(value, null, 2)} `,
  (value) => escaped(JSON.stringify(value)),
  (value) => JSON.stringify(JSON.stringify(value).replaceAll("/", "\\/")),
);
const leaf = fc.constantFrom(
  ...["https://example.com/a", "https://other.test/a", "lee@example.com", "X <x@other.test>", "other.test"],
  ...["socket.io/index.js", "pkg@1.2.3", "see https://other.test today", 'a "b" [c]', "", 7, null],
);
const key = fc.constantFrom("url", "urls", "to", "uid", "path", "note");
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 3 },
    leaf,
    fc.array(tie("tree"), { maxLength: 3 }),
    fc.dictionary(key, tie("tree"), { maxKeys: 3 }),
  ),
}));

test("JSON as text gets the answer of the value that it spells, declared or not", async () => {
  const rules = fc.subarray([
    { path: "/urls", kind: "url" },
    { path: "/to/*", kind: "email" },
    { path: "/note/*/url", kind: "url" },
  ]);
  const value = tree.filter((one) => typeof one === "object" && one !== null);
  await holds(
    fc.property(key, value, asText, rules, (name, value, write, rules) => {
      expect(answer({ [name]: write(value) }, rules)).toBe(answer({ [name]: value }, rules));
    }),
    1500,
  );
});

test("in a list of links, one that is unlisted refuses the call, and none refuses nothing", async () => {
  const listed = fc.array(fc.constantFrom("https://example.com", "https://example.com/a?b=c,d"), {
    minLength: 1,
    maxLength: 3,
  });
  const joint = fc.constantFrom(",", ", ", ";", " ", "\n", "\r\n", "|", " | ", "\t");
  const rules = fc.subarray([{ path: "/*", kind: "url" }]);
  await holds(
    fc.property(listed, fc.nat(3), joint, key, rules, (urls, at, joint, name, rules) => {
      expect(answer({ [name]: urls.join(joint) }, rules)).toBe("pass");
      expect(answer({ [name]: urls.toSpliced(at, 0, "https://other.test/a").join(joint) }, rules)).toBe(
        "deny",
      );
    }),
  );
});

test("no name or spelling lets a real unlisted address pass", async () => {
  const name = fc.constantFrom("path", "id", "message_id", "package", "uri", "file", "extra", "to");
  const word = fc.stringMatching(/^[a-z][a-z\d]{0,20}$/);
  await holds(
    fc.property(name, word, word, fc.constantFrom("com", "io", "zip", "test"), (name, a, b, ending) => {
      const host = `${b}.${ending}`;
      const forms = [
        `${a}@${host}`,
        `<${a}@${host}>`,
        `${a}@2x.${ending}`,
        `${host}/${a}.js`,
        `git@${host}:${a}`,
      ];
      for (const value of [...forms, `demo://${host}/${a}`, `s3://${a}/x`, `u=https://${host}`])
        expect(answer({ [name]: value }), value).not.toBe("pass");
    }),
  );
});

test("a long id in JSON text is read with all its digits", () => {
  const read = (to) => readDestinations({ to }, [{ path: "/to", kind: "channel" }], { undeclared: true });
  expect(read("[1234567890123456789]").destinations).toMatchObject([{ value: "1234567890123456789" }]);
  expect(read('["ops"], "b": ["x"]').destinations).not.toMatchObject([{ value: "ops" }]);
});

test("where a URL is declared, a person is asked about a server's own resource, and other schemes are refused", () => {
  const answerTo = (uri) => answer({ uri }, [{ path: "/uri", kind: "url" }]);
  expect(answerTo("demo://resource/1")).toBe("ask");
  for (const uri of [
    "demo://other.test/1",
    "s3://bucket/a",
    "file:///etc/hosts",
    "javascript://a/b",
    "ftp://a/b",
  ])
    expect(answerTo(uri), uri).toBe("deny");
});

test.each([
  ["deny", { urls: "['https://other.test/a',]" }],
  ["deny", { q: '{"url":"https://other.test","url":"https://example.com"}' }],
  ["deny", { q: '{id: 1234567890123456789, /* a */ url: "other.test"' }],
  ["deny", { q: '{"a":1}\n{"b":"x@other.test"}' }],
  ["deny", { q: `${"[".repeat(5000)}"https://other.test"` }],
  ["deny", { q: Array.from({ length: 9 }).reduce((text) => JSON.stringify([text]), "a.b") }],
  ["deny", { q: "[https://example.com/a, https://other.test/b]" }],
  ["deny", { q: "- https://example.com/a\n- <https://other.test/b>" }],
  ["deny", { q: "https://example.com/a lee@example.com x@other.test" }],
  ["deny", { q: "lee@example.com | x@other.test" }],
  ["deny", { q: "mailto:x@other.test?subject=a" }],
  ["deny", { urls: "none, https://other.test/a" }],
  ["deny", { urls: "example.com/a,other.test" }],
  ["deny", { url: "https://api.example.org/v1/a,https://example.com/../../../../admin" }],
  ["deny", { url: "https://api.example.org/v1/..%2fadmin" }],
  ["deny", { to: "x@other.test <lee@example.com>" }],
  ["deny", { to: '"x@other.test" <lee@example.com>' }],
  ["deny", { to: "lee@example.com <x@other.test>" }],
  ["deny", { recipients: { "x@other.test": "Lee" } }],
  ["deny", { urls: { "https://other.test/a": { method: "POST" } } }],
  ["deny", { to: '{"x@other.test":"Lee"}' }],
  ["ask", { shares: { "x@other.test": ["read"] } }],
  ["ask", { "x@other.test": true }],
  [
    "pass",
    { recipients: { "lee@example.com": "Lee" }, files: { "socket.io/index.js": 1, "a@odata.bind": 2 } },
  ],
  ["pass", { query: "from:lee@example.com", member: "user:lee@example.com" }],
  ["ask", { query: "from:x@other.test" }],
  ["ask", { pattern: "*@other.test" }],
  ["ask", { $schema: "http://json-schema.org/draft-07/schema#" }],
  ["ask", { path: "docs.md?plain=1" }],
  ["ask", { path: "link.txt", content: "https://other.test/a" }],
  ["ask", { path: "socket.io/index.js" }],
  ["ask", { path: "socket.io\\index.js" }],
  ["ask", { at: "main.py:12" }],
  ["ask", { inReplyTo: "<CAF=x%1@mail.gmail.com>" }],
  ["ask", { iCalUID: "standup@google.com" }],
  ["ask", { event: "7kukuqrfedlm2f9t0vr42q8b1c@google.com" }],
  ["ask", { remote: "git@github.com:acme/widgets.git" }],
  ["ask", { url: "file:///etc/hosts" }],
  ["ask", { body: "a=1&cc=x%40other.test" }],
  ["ask", { path: "package.json", content: '{"homepage":"https://other.test"}' }],
  ["pass", { urls: "example.com/a, example.com/b" }],
  ["pass", { url: "https://example.com/@acme%2fwidgets" }],
  ["pass", { to: "lee@example.com <lee@example.com>, \"'Kim@example.com'\" <kim@example.com>" }],
  ["pass", { uri: "demo://resource/static/document/architecture.md" }],
  ["pass", { uri: "file:///work/notes.txt" }],
  ["pass", { dsn: "postgres://user:password@host/db" }],
  ["pass", { q: ["pkg@1.2.3", "@acme/ui@2.0.0-beta.rc", "react@18.x", "icon@3x.avif", "git@host:repo"] }],
  ["pass", { q: '"https://other.test" is the site, [1] says' }],
])("%s: %j", (expected, args) => expect(answer(args)).toBe(expected));
