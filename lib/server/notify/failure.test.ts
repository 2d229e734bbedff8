import { expect, test } from "vitest";
import { pauseFor } from "./failure";

test.each([
  ["30", 30_000],
  ["Thu, 01 Jan 1970 00:02:00 GMT", 120_000],
  ["999999999", 3_600_000],
  ["0", undefined],
  ["soon", undefined],
  [undefined, undefined],
])("Retry-After: %s pauses for %s ms", (header, ms) => expect(pauseFor(header, 0)).toBe(ms));
