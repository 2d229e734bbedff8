import { expect, test } from "vitest";
import { check, RULES } from ".";

/** The history starts in 1970, so this is 10 s into it. */
const args = { key: "k", text: "approved", amount: 0.1, deadline: new Date(10_000).toISOString() };
const exchange = (from: number, status: number | null, fields: object) => ({
  replica: 0,
  from,
  to: from + 10,
  status,
  reply: {},
  ...fields,
});
const redeem = (from: number, status: number | null, key: string) =>
  exchange(from, status, { op: "redeem", sessionId: "s", callId: "c", tool: "write", args, key });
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
    submit: exchange(100, 201, { op: "submit", sessionId: "s", key: "k", tool: "write", args, reply }),
    wait: exchange(200, 200, { op: "wait", callId: "c", to: 320 }),
    vote: exchange(300, 200, { op: "decide", callId: "c", approve: true, args }),
    redeem: redeem(500, 200, "first"),
    loser: redeem(500, 403, "second"),
    outcome: exchange(700, 200, { op: "outcome", callId: "c" }),
    refused: exchange(21_000, 503, { op: "inbox", to: 24_500 }),
  };
  const away = { from: 20_000, to: 30_000 };
  const history = {
    startedAt: 0,
    exchanges: Object.values(moves),
    faults: [{ kind: "postgres-freeze", ...away, away, recoveredAt: 30_100 }],
    crashes: [],
    unattended: ["read"],
    limits: [
      { id: "count", tools: ["write"], max: 3 },
      { id: "sum", tools: ["write"], sum: "/amount", max: 0.3 },
    ],
    calls: [{ ...reply, principal_id: "p", tool: "write", args, status: "redeemed", outcome: { ok: true } }],
    events: [
      ...["call.submitted", "call.approved", "confirmation.redeemed", "confirmation.refused"].map((action) =>
        event(action),
      ),
      event("call.completed"),
      ...flipEvents(),
      event("session.resumed", "s"),
      event("key.revoked", "key"),
    ],
  };
  return { history, ...moves, add: (...more) => history.exchanges.push(...more) };
}

type Doctor = (sound: ReturnType<typeof soundHistory>) => unknown;
const set = Object.assign;

const demote = (from: number) => exchange(from, 200, { op: "demote", reply: { id: "s" } });
const step = (from: number, to: number, offsetMs: number, replicas = [0]) => ({
  kind: offsetMs < 0 ? "clock-back" : "clock-forward",
  from,
  to,
  step: { replicas, offsetMs },
});
const ofCrowd = (from: number, status: number, op: string, fields: object = {}) =>
  exchange(from, status, { op, crowd: "crowd", keyId: "key", args: {}, ...fields });
const ended = { reply: { code: "session_ended" } };

/** Stores more redeemed calls, of these amounts. */
function spend(history, amounts: number[], fields: object = {}) {
  for (const [n, amount] of amounts.entries()) {
    const id = `more-${n}`;
    history.calls.push({ ...history.calls[0], id, args: { key: id, amount }, ...fields });
    history.events.push(
      event("call.approved", id),
      event("call.submitted", id),
      event("confirmation.redeemed", id),
    );
  }
}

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
  ["passed a lost role", "a redemption", ({ add }) => add(demote(400))],
  ["passed a lost role", "a submit", ({ add, redeem }) => add(demote(0)) && set(redeem, { sessionId: "t" })],
  ["passed a deadline", "a redemption", ({ redeem }) => set(redeem, { from: 11_000, to: 11_010 })],
  [
    "passed a deadline",
    "by a clock that is ahead",
    ({ history }) => history.faults.push(step(400, 600, 60_000)),
  ],
  ["passed a deadline", "a submit", ({ history }) => history.faults.push(step(0, 150, 60_000))],
  [
    "passed a deadline",
    "an approval",
    ({ history, vote }) =>
      history.faults.push(step(250, 350, 60_000)) && set(vote.reply, { status: "approved" }),
  ],
  [
    "passed a deadline",
    "while another replica's clock is behind",
    ({ history, redeem }) =>
      history.faults.push(step(10_500, 12_000, -60_000, [1])) && set(redeem, { from: 11_000, to: 11_010 }),
  ],
  ["exceeded a limit", "a count", ({ history }) => spend(history, [0, 0, 0])],
  ["exceeded a limit", "a sum", ({ history }) => spend(history, [0.21])],
  [
    "revoked in part",
    "a redemption after the key's 401",
    ({ add, redeem }) => add(ofCrowd(400, 401, "use-key")) && set(redeem, { crowd: "crowd" }),
  ],
  [
    "revoked in part",
    "a submit after the acknowledgement",
    ({ add, submit }) => add(ofCrowd(0, 200, "revoke")) && set(submit, { crowd: "crowd" }),
  ],
  [
    "revoked in part",
    "the key works, though a session has ended",
    ({ add }) => add(ofCrowd(0, 409, "submit", ended), ofCrowd(50, 200, "use-key")),
  ],
  ["lost audit event", "a revocation's", ({ add }) => add(ofCrowd(0, 200, "revoke", { keyId: "other" }))],
  [
    "wrong answer",
    "a session that nobody ended",
    ({ add, submit }) => add({ ...submit, status: 409, ...ended }),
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
      add({ ...vote, args: {}, from: 250, to: 260, status: 422 });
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
  ["the role was lost while the redemption was under way", ({ add }) => add(demote(495))],
  [
    "the replica's clock is still before the deadline",
    ({ history, redeem }) =>
      history.faults.push(step(10_500, 12_000, -5_000)) && set(redeem, { from: 11_000, to: 11_010 }),
  ],
  ["the clock jumped during the redemption", ({ history }) => history.faults.push(step(505, 600, 60_000))],
  [
    "a retry after the deadline repeats a redemption from before",
    ({ add }) => add(redeem(11_000, 200, "first")),
  ],
  ["both limits are just full", ({ history }) => spend(history, [0.2, 0])],
  ["another principal has spent as much", ({ history }) => spend(history, [0.3], { principal_id: "q" })],
  [
    "a revocation that was cut off took no effect until it was repeated",
    ({ history, add, redeem }) => {
      history.faults.push({ kind: "cut-revocation", replica: 0, from: 395, to: 450 });
      add(ofCrowd(400, null, "revoke"), ofCrowd(550, 200, "use-key"), ofCrowd(600, 200, "revoke"));
      add(ofCrowd(650, 401, "use-key"), ofCrowd(700, 409, "submit", ended));
      set(redeem, { crowd: "crowd" });
    },
  ],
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
