import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FAULT_KINDS } from "./history";
import { planFaults } from "./plan";

test("a seed gives one plan, of as many faults as were asked for, most of them not flips", async () => {
  const database = fc.constantFrom("postgres" as const, "embedded" as const);
  await fc.assert(
    fc.property(fc.nat(), fc.integer({ min: 9, max: 100 }), database, (seed, count, kind) => {
      const faults = planFaults(seed, count, kind).flat();
      expect(faults).toHaveLength(count);
      expect(faults).toEqual(planFaults(seed, count, kind).flat());
      expect(faults).not.toEqual(planFaults(seed + 1, count, kind).flat());
      expect(faults.filter(({ lane }) => lane === "control").length).toBeLessThan(count / 2);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("a plan has every kind that is not left out, and steps one clock or all", () => {
  const faults = planFaults(1, 100, "postgres", ["sigterm"]).flat();
  expect(new Set(faults.map(({ kind }) => kind))).toEqual(
    new Set(FAULT_KINDS.filter((kind) => kind !== "sigterm")),
  );
  const steps = faults.flatMap(({ step }) => (step ? `${Math.sign(step.offsetMs)} at ${step.replicas}` : []));
  expect(new Set(steps).size).toBe(6);
});
