import { expect, test } from "vitest";
import { check, RULES } from ".";

const args = { key: "k", text: "approved" };
const exchange = (from: number, status: number | null, fields: object) => ({
  replica: 0,
  from,
  to: from + 10,
  status,
  reply: {},
  ...fields,
});
const redeem = (from: number, status: number | null, key: string) =>
  exchange(from, status, { op: "redeem", callId: "c", tool: "write", args, key });
const flip = (op: string, from: number, stop: boolean, status: number | null = 200) =>
  exchange(from, status, { op, stop, tools: ["write"], reply: { version: 2 } });
const event = (action: string, id: string | null = "c", details: object = { tool: "write" }) => ({
  id: action,
  action,
  resource: { id },
  result: "ok",
  details,
});
const flipEvents = () => [
  event("kill_switch.engaged", null, { scope: {} }),
  event("kill_switch.released", null, { scope: {} }),
  event("policy.saved", "2"),
  event("policy.saved", "2"),
];

/** One call is held, approved and redeemed; later the database is away for ten seconds. */
function soundHistory() {
  const reply = { id: "c", decision: "REQUIRE_HUMAN_APPROVAL", status: "pending" };
  const moves = {
    submit: exchange(100, 201, { op: "submit", key: "k", tool: "write", args, reply }),
    wait: exchange(200, 200, { op: "wait", callId: "c", to: 320 }),
    vote: exchange(300, 200, { op: "decide", callId: "c", approve: true, args }),
    redeem: redeem(500, 200, "first"),
    loser: redeem(500, 403, "second"),
    outcome: exchange(700, 200, { op: "outcome", callId: "c" }),
    refused: exchange(21_000, 503, { op: "inbox", to: 24_500 }),
  };
  const away = { from: 20_000, to: 30_000 };
  const history = {
    exchanges: Object.values(moves),
    faults: [{ kind: "postgres-freeze", ...away, away, recoveredAt: 30_100 }],
    crashes: [],
    unattended: ["read"],
    calls: [{ ...reply, tool: "write", args, status: "redeemed", outcome: { ok: true } }],
    events: [
      ...["call.submitted", "call.approved", "confirmation.redeemed", "confirmation.refused"].map((action) =>
        event(action),
      ),
      event("call.completed"),
      ...flipEvents(),
    ],
  };
  return { history, ...moves, add: (...more) => history.exchanges.push(...more) };
}

type Doctor = (sound: ReturnType<typeof soundHistory>) => unknown;
const set = Object.assign;

const BROKEN: [string, string, Doctor][] = [
  ["lost call", "its row is gone", ({ history }) => history.calls.pop()],
  ["lost call", "its redemption is undone", ({ history }) => set(history.calls[0], { status: "approved" })],
  ["lost call", "its outcome is gone", ({ history }) => set(history.calls[0], { outcome: null })],
  ["lost audit event", "a submit's", ({ history }) => history.events.splice(0, 1)],
  ["lost audit event", "a redemption's", ({ history }) => history.events.splice(2, 1)],
  ["lost audit event", "one of two refusals'", ({ add }) => add(redeem(600, 403, "third"))],
  [
    "call stored twice",
    "a retry made another",
    ({ history }) => {
      history.calls.push({ ...history.calls[0], id: "d", status: "pending" });
      history.events.push(event("call.submitted", "d"));
    },
  ],
  ["redeemed twice", "both racers won", ({ loser }) => set(loser, { status: 200 })],
  ["redeemed twice", "only the log shows it", ({ history }) => history.events.push(history.events[2])],
  ["redeemed without approval", "the vote was refused", ({ vote }) => set(vote, { status: 409 })],
  ["redeemed without approval", "the vote came later", ({ vote }) => set(vote, { from: 600, to: 610 })],
  [
    "redeemed without approval",
    "the log has it first",
    ({ history }) => history.events.push(...history.events.splice(1, 1)),
  ],
  ["redeemed with other arguments", "changed", ({ redeem }) => set(redeem, { args: { ...args, text: "x" } })],
  ["passed a kill switch", "a redemption", ({ add }) => add(flip("kill", 400, true))],
  ["passed a kill switch", "a submit", ({ add }) => add(flip("kill", 0, true), flip("kill", 150, false))],
  [
    "passed a kill switch",
    "once released",
    ({ add }) => add(flip("kill", 400, true), flip("kill", 450, false)),
  ],
  [
    "passed a kill switch",
    "only the log shows it",
    ({ history }) => history.events.splice(2, 0, flipEvents()[0]),
  ],
  ["passed a tighter policy", "a redemption", ({ add }) => add(flip("policy", 400, true))],
  [
    "passed a tighter policy",
    "a submit",
    ({ add }) => add(flip("policy", 0, true), flip("policy", 150, false)),
  ],
  ["wrong answer", "500", ({ refused }) => set(refused, { status: 500 })],
  ["wrong answer", "401 for an outage", ({ refused }) => set(refused, { status: 401 })],
  ["wrong answer", "200 without a database", ({ refused }) => set(refused, { status: 200 })],
  ["wrong answer", "none from a running replica", ({ refused }) => set(refused, { status: null })],
  ["slow refusal", "a late 503", ({ refused }) => set(refused, { to: 26_001 })],
  ["slow refusal", "held until the thaw", ({ refused }) => set(refused, { status: 200, to: 30_050 })],
  ["no recovery", "never", ({ history }) => set(history.faults[0], { recoveredAt: null })],
  ["no recovery", "503 long after", ({ refused }) => set(refused, { from: 40_000, to: 40_010 })],
  ["no recovery", "a crash", ({ history }) => history.crashes.push("Replica 0 exited with 1")],
  ["lost wake-up", "the poll ran out", ({ wait }) => set(wait, { to: 15_200 })],
];

const SOUND: [string, Doctor][] = [
  ["nothing is amiss", () => {}],
  [
    "a request under way is refused soon after the outage begins",
    ({ refused }) => set(refused, { from: 18_000 }),
  ],
  [
    "the tighter policy refuses an edit",
    ({ history, vote, add }) => {
      add({ ...vote, from: 250, to: 260, status: 422 });
      history.faults.push({ kind: "policy", from: 240, to: 280 });
    },
  ],
  ["a retry with the same key gets the same answer", ({ add }) => add(redeem(600, 200, "first"))],
  [
    "the vote's answer was lost",
    ({ history, vote }) => {
      vote.status = null;
      history.faults.push({ kind: "sigkill", replica: 0, from: 305, to: 400 });
    },
  ],
  ["the redemption was under way at the kill", ({ add }) => add(flip("kill", 495, true))],
  ["the policy was loosened again", ({ add }) => add(flip("policy", 400, true), flip("policy", 450, false))],
];

test.each(BROKEN)("finds %s: %s", (rule, _how, doctor) => {
  const sound = soundHistory();
  doctor(sound);
  expect([...new Set(check(sound.history).map((violation) => violation.rule))]).toEqual([rule]);
});

test("every rule has a history that breaks it", () => {
  expect(new Set(BROKEN.map(([rule]) => rule))).toEqual(new Set(Object.keys(RULES)));
});

test.each(SOUND)("accepts a history in which %s", (_what, doctor) => {
  const sound = soundHistory();
  doctor(sound);
  expect(check(sound.history)).toEqual([]);
});
