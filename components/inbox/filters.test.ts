import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CallsQuery } from "@/lib/core/schema/call";
import { historyFilters, inboxFilters } from "./filters";

test("keeps the good values of an address, however they are typed", () => {
  expect(
    inboxFilters({ risk: " HIGH", sort: "oldest", agent: ["Bot", "b"], status: "denied", q: "" }),
  ).toEqual({
    risk: "high",
    agent: "Bot",
  });
  expect(historyFilters({ status: "Expired, denied,pending", session_id: "7", sort: "expires" })).toEqual({
    status: "pending,denied,expired",
  });
});

test("no address gives filters that the API refuses", async () => {
  const name = fc.constantFrom(...Object.keys(CallsQuery.shape));
  await fc.assert(
    fc.property(fc.dictionary(name, fc.string({ unit: "binary" })), (params) => {
      expect(CallsQuery.safeParse(historyFilters(params)).success).toBe(true);
    }),
    { seed: 1 },
  );
});
