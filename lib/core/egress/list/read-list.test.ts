import * as fc from "fast-check";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { readList } from "./read-list";
import { writeList } from "./spreadsheet";

const policy = { tools: { pay: { effect: "send" } }, agents: { bot: { tools: ["pay"] } } };
const read = (text, kind?) => readList({ text, kind }, policy, new Date("2030-01-01")).rows;
const entries = (text, kind?) => read(text, kind).map((row) => row.entry ?? row.cause);
const mail = (match, more = {}) => ({ kind: "email", match, ...more });

test.each([
  "a@example.com\nb@example.com",
  "\uFEFFE-mail Address\r\n\r\n a@example.com \r\nb@example.com\r\n",
  "Approved partners;;\n;;\nName;EMAIL;City\nSales;a@example.com;X\n;;\nDesk;b@example.com;Y",
  "Approved partners\n# checked, yearly\na@example.com\n\nmailto:b@example.com",
  '"Sales, North" <a@example.com>; Desk <b@example.com>',
  "email\ta@example.com\nEmail\tb@example.com",
  "Email\na@example.com\n#old@example.com\nb@example.com",
  'Vendor,Email\nAcme,"a@example.com, b@example.com"',
  "Vendor,Email,Website\nAcme,a@example.com; b@example.com,www.example.com",
  "Vendor,Email\nAcme,a@example.com b@example.com",
  "sep=;\nTYPE;Destination\nemail;a@example.com\nemail;b@example.com",
])("%j is two addresses", (text) =>
  expect(entries(text)).toEqual([mail("a@example.com"), mail("b@example.com")]),
);

test.each([
  ["example.com", /host or a mail domain/],
  ["#a@example.com", /channel or a comment/],
  ["IBAN\n1.2E+19", /spreadsheet/],
  ["1,2E+19", /spreadsheet/],
  ["email,expires\na@example.com,03/04/2030", /2030-04-03 or 2030-03-04/],
  ["email,expires\na@example.com,31/02/2030", /not a clear date/],
  ["email,agent\na@example.com,bto", /no agent “bto”/],
  ["a@example.com,bot", /header row/],
  ["a@example.com;2030-04-03", /header row/],
  ["*.com", /nearly every/],
])("%j is refused", (text, cause) => {
  expect(read(text)).toMatchObject([
    { line: text.split("\n").length, status: "refused", cause: expect.stringMatching(cause) },
  ]);
});

test.each(["2030-03-31", "31/03/2030", "3/31/2030", "31.3.2030", "31 Mar 2030", "March 31, 2030"])(
  "%s is a day",
  (day) => {
    expect(entries(`Email;Valid until\na@example.com;${day}`)).toEqual([
      mail("a@example.com", { expires_at: "2030-03-31T23:59:59Z" }),
    ]);
  },
);

test("lines count through a cell of several, and a second spelling is a duplicate", () => {
  expect(read('domain,note\nexample.com,"one\ntwo"\n\n*@EXAMPLE.com,', "email")).toMatchObject([
    { line: 2, status: "new" },
    { line: 5, status: "duplicate" },
  ]);
});

test("an export holds no formula and imports back unchanged", async () => {
  const note = fc
    .string({ unit: fc.constantFrom(..."'=+-@\",;\n\t#é1 a"), minLength: 1 })
    .map((text) => text.trim() || undefined);
  await fc.assert(
    fc.property(note, fc.constantFrom(",", ";"), (text, delimiter) => {
      const allow = [
        mail("@example.com", {
          note: text,
          agent: "bot",
          tool: "pay",
          expires_at: "2020-01-01T09:00:00+09:00",
        }),
        { kind: "account", match: "00123456789012345678", note: text },
        { kind: "channel", match: "#ops" },
      ];
      const csv = writeList(allow);
      expect(
        Papa.parse(csv, { delimiter })
          .data.flat()
          .filter((cell) => /^[=+\-@]|^\d{12}/.test(cell)),
      ).toEqual([]);
      expect(entries(csv)).toEqual(allow);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test.each([
  "Name,Email,Address\nAcme,a@example.com,1 High Street",
  "Name;Address;E-Mail-Adresse\nAcme;Hauptstr. 5;a@example.com",
  "Company,Contact Email\nAcme,a@example.com",
  "Email,Company\na@example.com,Acme",
  "Vendor,Email,Website\nAcme,a@example.com,https://example.com",
  "Account,Type,Email,Value\n12345678,Supplier,a@example.com,2500000",
  "Firma;Kontakt\nAcme;a@example.com",
  "Name,Address\nAcme,a@example.com",
  "Email list, approved\nName,Email\nAcme,a@example.com",
])("%j is read from the column of addresses", (text) =>
  expect(entries(text)).toEqual([mail("a@example.com")]),
);

test("a contract's end is an expiry", () => {
  expect(entries("Company,Contact Email,Contract end\nAcme,a@example.com,2030-03-31")).toEqual([
    mail("a@example.com", { expires_at: "2030-03-31T23:59:59Z" }),
  ]);
});

test("nothing is read from two columns alike until someone chooses", () => {
  const text = "Owner email,Vendor email,Website\nme@example.org,a@example.com,example.com";
  const chosen = (columns?) => readList({ text, columns }, policy, new Date());
  expect(chosen()).toMatchObject({
    rows: [],
    question: expect.stringContaining("“Owner email” and “Vendor email”"),
  });
  expect(chosen([null, "match", "match"]).rows.map((row) => row.entry)).toEqual([
    mail("a@example.com"),
    { kind: "url", match: "example.com" },
  ]);
});

test("a row tightens what is listed, and never extends it", () => {
  const [soon, late] = [{ expires_at: "2031-01-01T00:00:00Z" }, { expires_at: "2032-01-01T00:00:00Z" }];
  const entry = (more) => mail("a@example.com", more);
  const statuses = (listed, ...rows) =>
    readList(
      { text: writeList(rows.map(entry)) },
      { ...policy, egress: { allow: listed.map(entry) } },
      new Date("2030-01-01"),
    ).rows.map((row) => row.status);
  expect(statuses([late], soon)).toEqual(["tightened"]);
  expect(statuses([{}], { agent: "bot" }, { tool: "pay", ...soon })).toEqual(["tightened", "tightened"]);
  expect(statuses([soon], late)).toEqual(["duplicate"]);
  expect(statuses([soon], { agent: "bot", ...late })).toEqual(["new"]);
  expect(statuses([{}], { agent: "bot" }, {})).toEqual(["new", "duplicate"]);
  expect(statuses([{}, { agent: "bot" }], { agent: "bot" })).toEqual(["duplicate"]);
});

test("a row with only a website names the column to choose", () => {
  expect(entries("Vendor,Email,Website\nAcme,a@example.com,\nBolt,,bolt.example")).toEqual([
    mail("a@example.com"),
    expect.stringContaining("the column “Website”"),
  ]);
});
