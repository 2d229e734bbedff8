import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { holds } from "@/test/support/properties";
import { realPath } from "./real-path";

const root = mkdtempSync(path.join(tmpdir(), "countersign-test-"));
afterAll(() => rmSync(root, { recursive: true }));
// Deep enough that no path below climbs out.
const start = path.join(root, "a/a/a/a/a/a");
mkdirSync(path.join(start, "a/a"), { recursive: true });
symlinkSync("a/a", path.join(start, "down"));
symlinkSync("../down", path.join(start, "a/down"));
symlinkSync(start, path.join(start, "a/a/back"));

test("a path leads where the system's realpath leads, also to a file that is not there yet", async () => {
  let compared = 0;
  await holds(
    fc.property(fc.array(fc.constantFrom("a", "down", "back", "..", ".", ""), { maxLength: 5 }), (names) => {
      const written = [start, ...names].join("/");
      const ours = realPath(written);
      expect(realPath(ours)).toBe(ours);
      expect(realPath([start, "not/there/../..", ...names].join("/"))).toBe(ours);
      if (!existsSync(written)) return;
      compared++;
      expect([ours, realPath(`${written}/new`)]).toEqual([
        realpathSync.native(written),
        path.join(ours, "new"),
      ]);
    }),
  );
  expect(compared).toBeGreaterThan(50);
});
