import * as fc from "fast-check";
import { type Clause, OPERATORS, SOURCES } from "@/lib/core/policy/conditions";
import { textFrom } from "./properties";

const text = textFrom([..."a1 ,;.\"'“”\\/[]$\n", "//", "true", "000", "args.", " && "], 5);
const number = fc
  .oneof(fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true }), fc.constantFrom(1e20, 2.5, 1.125))
  .map((value) => value + 0);
const literal = fc.oneof(text, number, fc.boolean(), fc.constant(null));
const key = fc.oneof(
  fc.constantFrom("amount", "in", "if", "in_reply_to", "nullable", "trueName", "args", "0", "__proto__"),
  text,
  fc.nat(3),
);
const reference = fc.record(
  { source: fc.constantFrom(...SOURCES), keys: fc.array(key, { minLength: 1, maxLength: 3 }) },
  { noNullPrototype: true },
);
const values = { any: literal, number, text, list: fc.array(literal, { minLength: 1, maxLength: 3 }) };

/** Any clause, with keys and values that are awkward to quote. */
export const anyClause = fc.oneof(
  fc.record({ flag: fc.constantFrom("clean", "grounded", "listed"), holds: fc.boolean() }),
  fc.record({
    subject: fc.constant({ source: "args", keys: [] }),
    operator: fc.constant("only_fields"),
    value: values.list,
  }),
  ...Object.entries(OPERATORS).map(([operator, { takes }]) =>
    fc.record({
      subject: reference,
      operator: fc.constant(operator),
      value: fc.oneof(reference, { arbitrary: values[takes], weight: 3 }),
    }),
  ),
) as fc.Arbitrary<Clause>;
