import * as fc from "fast-check";
import { expect, test } from "vitest";
import { returnPath } from "./return-path";

test("keeps a path and its query", () => {
  expect(returnPath("/approvals/1?view=history")).toBe("/approvals/1?view=history");
});

test.each([
  "https://other.example/x",
  "//other.example",
  "/\\other.example",
  "/.//other.example",
  "/\t/other.example",
  "javascript:void 0",
  "http://",
  undefined,
  ["/a", "/b"],
])("%j leads to the inbox", (requested) => expect(returnPath(requested)).toBe("/"));

test("never leaves the origin", async () => {
  const pieces = fc.constantFrom(
    "/",
    "\\",
    ".",
    "..",
    "\t",
    "%2f",
    "@",
    ":",
    "https:",
    "blob:",
    "other.example",
    "https://countersign.invalid",
  );
  await fc.assert(
    fc.property(fc.array(pieces), (parts) => {
      expect(new URL(returnPath(parts.join("")), "https://here.example").origin).toBe("https://here.example");
    }),
    { seed: 1, numRuns: 2000 },
  );
});
