import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mayProceed } from "@/lib/core/calls/may-proceed";
import { holds } from "@/test/support/properties";
import { afterWaiting } from "./escalation";
import { readerNames, readersOf } from "./readers";
import { binding, distinctRequirements, whyBarred } from "./requirements";

const principal = { id: "0", email: "0@example.com" };
const group = fc.constantFrom("support", "leads", "LEADS", "finance");
const requirement = fc.record(
  {
    group: fc.oneof(group, fc.constantFrom(null, "principal")),
    quorum: fc.integer({ min: 1, max: 2 }),
    exclude_principal: fc.boolean(),
    passkey: fc.constant(true),
    escalate: fc.record({ after: fc.integer({ min: 1, max: 3 }), group }),
  },
  { requiredKeys: ["group", "quorum", "exclude_principal"] },
);
const requirements = fc.array(requirement, { minLength: 1, maxLength: 3 }).map(distinctRequirements);
const people = fc
  .array(
    fc.record({
      role: fc.constantFrom("reviewer", "reviewer", "admin", "requester"),
      groups: fc.array(group, { maxLength: 2 }),
      passkey: fc.boolean(),
    }),
    { maxLength: 4 },
  )
  .map((all) => all.map((one, id) => ({ ...one, id: String(id), email: `${id}@example.com` })));
const ticks = fc.array(fc.integer({ min: 0, max: 4000 }), { minLength: 1, maxLength: 4 });

test("time never approves: each requirement still needs its quorum, of people whom it or a due escalation names", () =>
  holds(
    fc.property(requirements, people, ticks, (asked, approvers, times) => {
      const stored = times.toSorted((a, b) => a - b).reduce(afterWaiting, asked);
      const verdict = { decision: "REQUIRE_HUMAN_APPROVAL", requirements: asked };
      const answerWith = (people, given) =>
        mayProceed(verdict, { asked: given, stored, approvers: people, principal }).answer;
      const isIn = (person, name) =>
        person.role !== "requester" && person.groups.some((own) => own.toLowerCase() === name.toLowerCase());
      const isMet = ({ group, quorum, exclude_principal, passkey, escalate }) =>
        approvers.filter((person) => {
          if ((passkey && !person.passkey) || (exclude_principal && person.id === "0")) return false;
          if (escalate && escalate.after * 1000 <= Math.max(...times) && isIn(person, escalate.group))
            return true;
          if (group === "principal") return person.id === "0";
          return group === null ? person.role !== "requester" : isIn(person, group);
        }).length >= quorum;

      expect(answerWith([], stored)).toBe("needs_approvals");
      expect(answerWith(approvers, stored) === "yes").toBe(asked.every(isMet));
      // Redemption asks with nothing but the gate's answer, and must agree.
      expect(answerWith(approvers, [])).toBe(answerWith(approvers, stored));
    }),
  ));

test("at any time, those who may read a call are those who may decide it", () =>
  holds(
    fc.property(requirements, people, ticks, (asked, everyone, [waited]) => {
      const stored = afterWaiting(asked, waited);
      for (const person of everyone) {
        const reads = readersOf(stored, principal).some(
          ({ name, without }) => readerNames(person).includes(name) && without !== person.email,
        );
        expect(reads).toBe(!whyBarred(person, binding(stored), principal));
      }
    }),
  ));
