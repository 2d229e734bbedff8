import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseYaml } from "@/lib/core/json/parse-yaml";
import { toYaml } from "@/lib/core/json/to-yaml";
import { holds, textFrom } from "@/test/support/properties";
import { rewrite } from "./rewrite";
import { isBasedOn, readBase, withBase } from "./version-comment";

const word = textFrom(
  ["a", "b", "1", "true", "null", "<<", "#", ": ", "- ", "'", '"', "\n", " ", "*", "&", "[", ","],
  3,
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(word, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(fc.oneof(word, fc.constantFrom("id", "kind", "match")), tie("value"), { maxKeys: 3 }),
  ),
}));
const policy = value.map((args) => JSON.parse(JSON.stringify({ tools: { a: { args } }, agents: {} })));

test("a file of any policy, rewritten to any other, reads as that other", async () => {
  await holds(
    fc.property(policy, policy, fc.boolean(), (before, after, isWindows) => {
      const text = `# Kept.\n${toYaml(before)}`.replaceAll("\n", isWindows ? "\r\n" : "\n");
      const rewritten = rewrite(text, after);
      expect(parseYaml(rewritten)).toEqual(after);
      expect(rewritten).toContain("# Kept.");
    }),
  );
});

test("the version comment reads back, is replaced in place, and changes no value", async () => {
  const mention = fc.constant({
    tools: { a: { description: "x\n# countersign-version: 9\ny" } },
    agents: {},
  });
  await holds(
    fc.property(fc.oneof(policy, mention), fc.nat(), fc.nat(), (document, first, second) => {
      const saved = { version: second, policy: document };
      const text = withBase(withBase(toYaml(document), { ...saved, version: first }), saved);
      expect(isBasedOn(readBase(text), saved)).toBe(true);
      expect(text).toBe(withBase(toYaml(document), saved));
      expect(parseYaml(text)).toEqual(document);
    }),
  );
});
