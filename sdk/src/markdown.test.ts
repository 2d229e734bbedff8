import * as fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { safeMarkdown } from "./markdown.js";

const safe = (markdown: string) => safeMarkdown(markdown, { hosts: ["example.com"] }).trimEnd();
const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];

test.each([
  ["# Done\n\n- **one**, e.g. 3.5\n- [two](https://example.com/a)", undefined],
  ["![chart](https://example.com/c.png) and [top](#top)", undefined],
  ["| a | b |\n| - | - |\n| 1 | 2 |", undefined],
  ["```html\n<img src=//evil.test>\n```", undefined],
  ["[a][r]\n\n[r]: //EXAMPLE.com/x", "[a](https://example.com/x)"],
  ["see https://example.com/x", "see [https://example.com/x](https://example.com/x)"],
  ["![logo](https://evil.test/?q=secret)", "logo"],
  ["![logo][r] [r]\n\n[r]: https://evil.test\n[r]: https://example.com", "logo r"],
  ["[![logo](//evil.test/a)](https://example.com/)", "[logo](https://example.com/)"],
  ["<https://evil.test> www.evil.test evil.test/a", "`https://evil.test` `www.evil.test` `evil.test/a`"],
  ["https&#58;//evil.test", "`https://evil.test`"],
  ["[https:](x)[//evil.test](y)", "`https://evil.test`"],
  ["a@evil.test", "`a@evil.test`"],
  ["a <img src=x onerror=y> b", "a `<img src=x onerror=y>` b"],
  ["<script>\nx\n</script>", "```html\n<script>\nx\n</script>\n```"],
])("%j", (input, output) => expect(safe(input)).toBe(output ?? input));

test.each([
  "https://example.com@evil.test",
  "https://example.com.evil.test",
  "https://notexample.com",
  "https://sub.example.com",
  "https://example.com:8443",
  "&#104;ttps://evil.test",
  "/\\evil.test",
  "https:example.com",
  "/sign-out",
  "javascript://example.com/%0aalert",
  "data:text/html,x",
])("neither a link nor an image leads to %s", (url) => expect(safe(`[a](${url}) ![b](${url})`)).toBe("a b"));

test("hosts are read as people type them, and anything else is named", () => {
  const links = "[a](https://example.com/) [b](https://x.example.org/)\n";
  expect(safeMarkdown(links, { hosts: [" HTTPS://Example.com/ ", "", "*.example.org"] })).toBe(links);
  expect(safeMarkdown(links)).toBe("a b\n");
  expect(() => safeMarkdown("", { hosts: ["example.com/docs"] })).toThrow("example.com/docs");
});

test.each([">".repeat(500), "[".repeat(50_000), "word ".repeat(30_000)])(
  "a reply past the limits comes back whole as code (%#)",
  (input) => expect(safe(input)).toBe(`\`\`\`\n${input}\n\`\`\``),
);

test("reading the output again finds no HTML and no unlisted address", async () => {
  const pieces = [
    ..."[]()<>!*_~`\\|:#@ \n\r\t".split(""),
    ...["\n\n", "> ", "- ", "    ", "```", "\n|-|-|\n", "[r]", "[r]: ", "[^n]", "[^n]: ", "![a](", "[a]("],
    ...["<img src=x>", "<!--", "</a>", "&lt;", "&#58;", "&#10;", "https:", "//", "www.", "evil.test", "a"],
    ...["https://evil.test/x", "https://example.com/", "[a](https://example.com)", "![a](//evil.test)"],
  ];
  const property = fc.property(
    fc.array(fc.constantFrom(...pieces), { size: "medium", maxLength: 30 }),
    (input) => {
      const output = safe(input.join(""));
      for (const dialect of [{}, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }]) {
        for (const { type, url } of nodesOf(fromMarkdown(output, dialect))) {
          expect(type).not.toBe("html");
          if (url !== undefined) expect(url).toMatch(/^(https?:\/\/example\.com\/|#)/);
        }
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 600 });
});
