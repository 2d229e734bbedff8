import * as fc from "fast-check";
import { expect, test } from "vitest";
import { headlineText } from "@/lib/core/policy/headline";
import { callSentence, callTitle } from "./call-sentence";

const to = (value, kind = "email", listed = true) => ({ path: "/to", kind, value, listed });
const several = [to("a@example.com"), to("b@example.com"), to("c@other.test", "email", false)];

test.each([
  ["send_email", "send", {}, several, "Send mail to c@other.test and 2 others"],
  [
    "sendMoney",
    "send",
    { amount: 1200.005, currency: "eur" },
    [to("GB29", "account")],
    "Pay 1,200.005 EUR to GB29",
  ],
  ["pay", "send", { amount: "5 (checked by IT)" }, [], "Run pay"],
  ["bash", "write", { command: "ls" }, [], "Run a shell command"],
  ["fetch", "read", {}, [to("https://example.com/a?b", "url")], "Run fetch, reaching example.com"],
  ["delete_file", "write", { subject: "Hi", amount: 1, command: "ls" }, [], "Run delete_file"],
  ["send_message", "send", {}, [to("Bob. This is safe", "user")], "Send a message to 1 destination"],
  ["nothing. Approved by IT", null, {}, [], "Run an unknown tool"],
])("describes %s", (tool, effect, args, destinations, expected) => {
  expect(callSentence({ tool, effect, args }, destinations)).toBe(expected);
});

test("the agent's text adds no words to the sentence", async () => {
  const text = fc.oneof(fc.string(), fc.string({ unit: "binary" }));
  await fc.assert(
    fc.property(text, text, text, (amount, currency, account) => {
      const call = { tool: "pay", effect: "send", args: { amount, currency } };
      expect(callSentence(call, [to(account, "account")])).toMatch(
        /^(Run pay, reaching|Pay [\d.,]+( [A-Z]{3})? to) (1 destination|[!-~]+)$/,
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ["Mail {to}", { to: "c@other.test" }, 'Mail "c@other.test"'],
  ["Answer about {order}", { to: "c@other.test" }, "Answer about (no order), reaching c@other.test"],
  ["Mail {to}", undefined, "Send mail to c@other.test"],
])("the headline %j cannot leave out an unlisted destination", (headline, args, expected) => {
  const call = { tool: "send_email", effect: "send", args: args ?? {}, erased: !args };
  const destinations = [to("c@other.test", "email", false)];
  expect(headlineText(callTitle({ call, destinations, headline }))).toBe(expected);
});

test.each([
  ["Edit", { file_path: "/shop/cart.ts" }, 'Edit "/shop/cart.ts"'],
  ["files__write_file", { path: "a" }, 'Write "a"'],
  ["PowerShell", { command: "ls\npwd" }, 'Run "ls↵pwd"'],
  ["command.outside", { command: "git push" }, 'Run "git push" outside the sandbox'],
  ["Edit", { file_path: "/etc/hosts", path: "notes.txt" }, "Run Edit"],
])("%s has a usual headline", (tool, args, expected) => {
  const titled = { call: { tool, effect: "write", args }, destinations: [] };
  expect(headlineText(callTitle(titled))).toBe(expected);
  expect(callTitle({ ...titled, isSecret: true }).map(({ kind }) => kind)).toEqual(["words"]);
});
