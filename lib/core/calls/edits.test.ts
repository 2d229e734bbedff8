import { expect, test } from "vitest";
import { withEdit } from "./edits";

const [ann, bob] = ["ann", "bob"].map((id) => ({ id, name: id, email: `${id}@example.com` }));
const submitted = { to: ["a@example.com", "b@example.com"], subject: "One", body: "Two" };

test("a value stays its author's, also when it moves up its list", () => {
  const first = { ...submitted, to: ["b@example.com", "c@example.com"], body: "Three" };
  const edits = withEdit([], ann, { submitted, before: submitted, after: first });
  expect(edits).toEqual([{ person: ann, paths: ["/to/1", "/body"] }]);
  const second = { ...submitted, to: ["c@example.com"], subject: "Four" };
  expect(withEdit(edits, bob, { submitted, before: first, after: second })).toEqual([
    { person: ann, paths: ["/to/0"] },
    { person: bob, paths: ["/subject"] },
  ]);
});
