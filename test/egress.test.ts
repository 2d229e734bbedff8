import { expect, test } from "vitest";
import fixture from "@/lib/egress/cases.fixture.json";
import { policyWith, serveWorld } from "./support/serve-world";

const tools = Object.fromEntries(
  fixture.cases.map(({ kind }) => [
    kind,
    { effect: "send", approval: "never", destinations: [{ path: "/to", kind }] },
  ]),
);
const policy = { ...policyWith(tools), egress: { allow: fixture.allow } };
const { world } = await serveWorld(policy);
const session = await world.openSession();

test.each(fixture.cases)("$kind $value: $why", async ({ kind, value, listed }) => {
  const call = await session.submit(kind, { to: value });
  expect(call.decision).toBe(listed ? "ALLOW" : "DENY_EGRESS");
  expect((await world.redeem(call)).status === 200).toBe(listed);
});
