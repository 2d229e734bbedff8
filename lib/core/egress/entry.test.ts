import { expect, test } from "vitest";
import { entryKey } from "./entry";

test("spellings of one entry share a key, and other entries do not", () => {
  const keyOf = (match) => entryKey({ kind: "email", match });
  expect(new Set(["example.com", "@example.com", "*@Example.com"].map(keyOf)).size).toBe(1);
  expect(new Set(["example.com", "*@*.example.com", "a@example.com"].map(keyOf)).size).toBe(3);
});
