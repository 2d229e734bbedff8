import * as fc from "fast-check";

/** Seeded, so that a failure repeats. PROPERTY_RUNS makes a longer search. */
export async function holds<Values>(property: fc.Property<Values>, runs = 300) {
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? runs) });
}

/** Text built from the pieces that matter to a parser, which random characters would seldom hit. */
export function textFrom(pieces: string[], maxLength = 12) {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...pieces), weight: 12 },
    { arbitrary: fc.string({ unit: "binary", maxLength: 2 }), weight: 1 },
  );
  return fc.array(piece, { maxLength, size: "max" }).map((chosen) => chosen.join(""));
}

export function digits(minLength: number, maxLength = minLength) {
  return fc.string({ unit: fc.constantFrom(..."0123456789"), minLength, maxLength, size: "max" });
}

/** Any JSON, as it is after a trip over the wire. */
export const json = fc
  .jsonValue({ stringUnit: "binary", maxDepth: 3 })
  .map((value) => JSON.parse(JSON.stringify(value)));
