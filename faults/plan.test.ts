import fc from "fast-check";
import { expect, test } from "vitest";
import { planFaults } from "./plan";

test("a seed gives one plan, of as many faults as were asked for, most of them not flips", () => {
  const database = fc.constantFrom("postgres" as const, "embedded" as const);
  fc.assert(
    fc.property(fc.nat(), fc.integer({ min: 8, max: 100 }), database, (seed, count, kind) => {
      const faults = planFaults(seed, count, kind).flat();
      expect(faults).toHaveLength(count);
      expect(faults).toEqual(planFaults(seed, count, kind).flat());
      expect(faults).not.toEqual(planFaults(seed + 1, count, kind).flat());
      expect(faults.filter(({ lane }) => lane === "control").length).toBeLessThan(count / 2);
    }),
    { seed: 1, numRuns: 20 },
  );
});
