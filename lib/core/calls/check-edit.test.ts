import { expect, test } from "vitest";
import { assertTypedDestinations } from "./check-edit";

test.each([
  ["email", "u@example.com"],
  ["url", "https://example.com/a"],
  ["account", "DE89 3704 0044"],
  ["channel", "#general"],
  ["user", "@ann"],
])("an edited %s must be just what the gate reads", (kind, good) => {
  const tool = { effect: "send", destinations: [{ path: "/to", kind }] };
  const check = (to) => () => assertTypedDestinations(tool, { to: good }, { to, text: "Edited\n" });
  for (const bad of ["", " ", `${good}\n`, `\t${good}`, `${good}\u00a0`, [good, ""], [], null])
    expect(check(bad)).toThrow();
  expect(check([good])).not.toThrow();
});
