import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { emptyFolder } from "@/test/support/database";
import { hashInputs } from "./input-hash";

test("the hash follows sources' names and content, and ignores tests and docs", async () => {
  const { dataDir: root, dispose } = await emptyFolder();
  onTestFinished(dispose);
  const file = (name: string) => path.join(root, "app", ".well-known", name);
  const hash = () => hashInputs(root, ["app", "absent"]);
  mkdirSync(file(""), { recursive: true });
  writeFileSync(file("a.ts"), "1");
  const first = hash();
  for (const name of ["a.test.ts", "README.md", ".DS_Store"]) writeFileSync(file(name), "x");
  expect(hash()).toBe(first);
  writeFileSync(file("a.ts"), "2");
  const edited = hash();
  renameSync(file("a.ts"), file("b.ts"));
  expect(new Set([first, edited, hash()]).size).toBe(3);
});
