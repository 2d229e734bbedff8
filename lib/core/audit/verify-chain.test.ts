import * as fc from "fast-check";
import { createLocalJWKSet } from "jose";
import { expect, test } from "vitest";
import { publicAuditKey, signSeal } from "@/lib/server/signing/audit-key";
import { digest, eventLine, packHashes, sealLine } from "./seal-format";
import { openSeal, verifyChain } from "./verify-chain";

const auditKeys = (secret: string) => ({ keys: [publicAuditKey(secret)] });
const keys = createLocalJWKSet(auditKeys("ours"));
const event = (id: number, result = "ok") => ({
  id: String(id),
  at: "2030-01-01T00:00:00.000Z",
  actor: { type: "system", id: null },
  action: "call.submitted",
  resource: { type: "call", id: null },
  result,
  session_id: null,
  policy_version: 1,
  details: { reason: "정지\u2028" },
});

function chain(secret = "ours", result = "ok") {
  let previous: string | null = null;
  return [[2, 4, 6], [8], [10, 12, 20, 22], [24, 26]].flatMap((ids, index) => {
    const events = ids.map((id) => event(id, result));
    const hashes = packHashes(events);
    const range = {
      first_id: String(ids[0]),
      last_id: String(ids.at(-1)),
      sealed_at: "2030-01-01T00:00:01.000Z",
    };
    const token = signSeal(secret, { number: index + 1, previous, digest: digest(hashes), ...range });
    previous = digest(token);
    return [sealLine(token, hashes), ...events.map(eventLine)];
  });
}

const LINES = chain();
const checkpoint = (await openSeal(JSON.parse(LINES.at(-3) ?? "").seal, keys)) ?? undefined;
const findings = async (lines: string[]) => (await verifyChain(lines, keys, checkpoint)).findings.join("\n");
const without = (start: number, count = 1) => [...LINES.slice(0, start), ...LINES.slice(start + count)];
const insert = (lines: string[], at: number, line: string) => [
  ...lines.slice(0, at),
  line,
  ...lines.slice(at),
];
const anyLine = fc.nat(LINES.length - 1);
const anyEvent = anyLine.filter((at) => LINES[at]?.startsWith('{"id"'));

test("an intact chain passes, however its lines end", async () => {
  const saved = [`\uFEFF${LINES[0]}`, ...LINES.slice(1).map((line) => `${line}\r`), ""];
  expect(await verifyChain(saved, keys, checkpoint)).toMatchObject({
    findings: [],
    events: 10,
    longestWaitMs: 1000,
  });
});

test("whatever is done to an event, that event is named", async () => {
  const property = fc.property(anyEvent, anyLine, async (at, to) => {
    const line = LINES[at] ?? "";
    const { id } = JSON.parse(line);
    expect(await findings(without(at))).toBe(`Event ${id} was removed.`);
    expect(await findings(insert(without(at), at, line.replace('"ok"', '"no"')))).toBe(
      `Event ${id} was changed (line ${at + 1}).`,
    );
    expect(await findings(insert(LINES, to, line))).toContain(`Event ${id} was inserted`);
    expect(await findings(insert(LINES, to, eventLine(event(id - 1))))).toContain(
      `Event ${id - 1} was inserted`,
    );
    if (to !== at)
      expect(await findings(insert(without(at), to, line))).toMatch(new RegExp(`vent ${id} .*reordered`));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("no changed character and no removed stretch passes", async () => {
  const property = fc.property(
    anyLine,
    fc.nat(),
    fc.integer({ min: 1, max: 14 }),
    async (at, place, count) => {
      const line = LINES[at] ?? "";
      const index = place % line.length;
      const changed = line.slice(0, index) + (line[index] === "A" ? "g" : "A") + line.slice(index + 1);
      expect(await findings(insert(without(at), at, changed))).not.toBe("");
      expect(await findings(without(at, count))).not.toBe("");
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  [without(0, 4), /^The head was removed.*before event 8/],
  [without(4), /^The chain lacks seal 2: nothing between event 6 and event 10 is verified.$/],
  [without(11, 3), /^The tail was cut off.*event 22.*event 26/],
  [[...LINES, eventLine(event(30))], /^No seal covers event 30: unsealed/],
  [chain("ours", "no"), /^Seal 4 is not the checkpoint's/],
  [[...chain("ours", "no").slice(0, 4), ...LINES.slice(4)], /^Seal 2 does not follow/],
  [[JSON.stringify(auditKeys("theirs")), ...chain("theirs")], /line 2 was not signed by these keys/],
  [[], /no valid seal/],
])("a broken chain is named: %#", async (lines, finding) => {
  expect(await findings(lines)).toMatch(finding);
});

test("a retired key counts only for the seals and events of its time", async () => {
  const sealAt = (at: number) => JSON.parse(LINES[at] ?? "").seal;
  const under = async (lines: string[], bounds: object = {}) => {
    const retired = {
      ...publicAuditKey("ours"),
      last_seal: "2",
      last_seal_digest: digest(sealAt(4)),
      last_event_at: event(1).at,
      ...bounds,
    };
    const both = createLocalJWKSet({ keys: [publicAuditKey("next"), retired] });
    return (await verifyChain(lines, both)).findings.join("\n");
  };
  expect(await under(LINES.slice(0, 4))).toBe("");
  expect(await under(LINES.slice(0, 6))).toBe("");
  expect(await under(LINES)).toMatch(/^Seal 3 was signed with a secret after it was replaced/);
  expect(await under(chain("ours", "no").slice(0, 6))).toMatch(/^Seal 2 was signed with a secret after/);
  expect(await under(LINES.slice(0, 4), { last_event_at: "2029-12-31T00:00:00.000Z" })).toMatch(
    /^Event 2 is newer than any/,
  );
});
