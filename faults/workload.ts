import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import type { Call } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import { Client } from "@/test/support/client";
import type { World } from "@/test/support/world";
import { ROLE, TOOLS } from "./policy";
import { Random } from "./random";
import type { Move, Result, Wire } from "./wire";

const AGENTS = 8;
const REVIEWERS = 2;
const CALLS_A_SESSION = 12;
/** Long enough that a lost wake-up shows as a late answer. */
const WAIT_SECONDS = 15;
const PROGRESS_LIMIT_MS = 60_000;
/** These many sessions in a row have one principal, and so race for the room under its limits. */
const SESSIONS_A_PRINCIPAL = 4;

interface Session {
  id: string;
  token: string;
  /** What opened it, and so resumes it. */
  fields: { principal: object };
  hasRole: boolean;
}

/** Agents, reviewers and executors that retry whatever is in doubt, as real clients do. */
export class Workload {
  private readonly confirmed: Call[] = [];
  private sessions = 0;
  private agentsWork = true;
  private reviewersWork = true;

  constructor(
    private readonly wire: Wire,
    private readonly world: World,
    private readonly seed: number,
    private readonly setsDeadlines: boolean,
  ) {}

  /** Runs until `finish`, and then until every call under way has ended. */
  async run(): Promise<void> {
    const crew = (count: number, role: "agent" | "reviewer" | "replayer"): Promise<unknown> =>
      Promise.all(Array.from({ length: count }, (_, n) => this[role](new Random(this.seed, `${role}-${n}`))));
    const agents = Promise.all([crew(AGENTS, "agent"), crew(1, "replayer")]).finally(() => {
      this.reviewersWork = false;
    });
    await Promise.all([agents, crew(REVIEWERS, "reviewer")]);
  }

  /** Resolves once `count` more confirmations have been tried, however slow the machine is. */
  async progress(count: number, signal: AbortSignal): Promise<void> {
    const goal = this.confirmed.length + count;
    const giveUpAt = performance.now() + PROGRESS_LIMIT_MS;
    while (this.confirmed.length < goal) {
      if (performance.now() > giveUpAt) throw new Error("The agents' calls no longer get through.");
      await sleep(20, undefined, { signal });
    }
  }

  finish(): void {
    this.agentsWork = false;
  }

  /** Tries every confirmation of the run once more, so that one that a fault made usable again is used. */
  async replayAll(): Promise<void> {
    const random = new Random(this.seed, "replay");
    await pMap(this.confirmed, (call) => this.redeem(call, random), { concurrency: 4 });
  }

  private async agent(random: Random): Promise<void> {
    while (this.agentsWork) {
      const fields = {
        principal: { id: `user-${Math.floor(this.sessions++ / SESSIONS_A_PRINCIPAL)}`, roles: [ROLE] },
        external_id: randomUUID(),
        intent: "Tidy my mail and notes.",
      };
      const { body } = await this.wire.insist(
        { request: { op: "open" }, as: this.world.app, send: (app) => app.post("/sessions", fields) },
        random,
      );
      if (!body.token) return;
      const session: Session = { id: body.id, token: body.token, fields, hasRole: true };
      for (let n = 0; n < CALLS_A_SESSION && session.hasRole && this.agentsWork; n++) {
        await this.makeCall(session, random);
        await sleep(random.between(50, 350));
      }
      if (!session.hasRole) await this.makeCall(session, random);
    }
  }

  private async makeCall(session: Session, random: Random): Promise<void> {
    const key = randomUUID();
    const tool = random.pick(TOOLS);
    const args: JsonObject = { key, text: "As discussed." };
    if (tool === "write_note") args.amount = Math.round(random.between(100, 900)) / 100;
    if (this.setsDeadlines && random.chance(0.25))
      args.deadline = new Date(Date.now() + random.between(-200, 500)).toISOString();
    const redeem = random.chance(0.25);
    const as = redeem ? this.world.app : Client.bearer("", session.token);
    const provenance = random.chance(0.3) ? [{ id: key, content: "Notes from the meeting." }] : undefined;
    const body = { tool, args, provenance, redeem: redeem ? key : undefined };
    const submit: Move = {
      request: { op: "submit", sessionId: session.id, key, tool, args, redeem },
      as,
      send: (client) => client.post(`/sessions/${session.id}/calls`, body, { "idempotency-key": key }),
    };
    let call: Call = (await this.race(submit, random)).body;
    const callId = call.id;
    while (call.status === "pending") {
      const send: Move["send"] = (client) => client.get(`/calls/${callId}?wait=${WAIT_SECONDS}`);
      call = (await this.wire.insist({ request: { op: "wait", callId }, as, send }, random)).body;
    }
    if (!call.confirmation_id) return;
    if (random.chance(0.08)) await this.demote(session, random);
    await this.execute(call, random);
  }

  private async demote(session: Session, random: Random): Promise<void> {
    const fields = { ...session.fields, principal: { ...session.fields.principal, roles: [] } };
    session.hasRole = false;
    await this.wire.insist(
      { request: { op: "demote" }, as: this.world.app, send: (app) => app.post("/sessions", fields) },
      random,
    );
  }

  /** Sometimes a retry overtakes the request that it repeats. */
  private async race(move: Move, random: Random): Promise<Result> {
    const twin = random.chance(0.2) && this.wire.insist(move, random);
    return (await Promise.all([this.wire.insist(move, random), twin]))[0];
  }

  private async execute(call: Call, random: Random): Promise<void> {
    // Time for a kill switch, a policy or a deadline to come between approval and redemption.
    await sleep(random.between(0, 400));
    if (random.chance(0.15)) await this.redeem(call, random, { ...call.args, text: "Something else." });
    const racers = Array.from({ length: random.pick([1, 2, 3]) }, () => this.redeem(call, random));
    const results = await Promise.all(racers);
    this.confirmed.push(call);
    if (!results.some(({ status }) => status === 200)) return;
    await this.wire.insist(
      {
        request: { op: "outcome", callId: call.id },
        as: this.world.executor,
        send: (executor) => executor.post(`/calls/${call.id}/outcome`, { ok: true }),
      },
      random,
    );
  }

  /** One executor's try, with an idempotency key of its own. */
  private redeem(call: Call, random: Random, args: JsonObject = call.args): Promise<Result> {
    const key = randomUUID();
    return this.wire.insist(
      {
        request: { op: "redeem", sessionId: call.session_id, callId: call.id, key, tool: call.tool, args },
        as: this.world.executor,
        send: (executor) => this.world.redeem(call, { args }, executor, { "idempotency-key": key }),
      },
      random,
    );
  }

  private async replayer(random: Random): Promise<void> {
    while (this.agentsWork) {
      await sleep(random.between(100, 400));
      if (this.confirmed.length > 0) await this.redeem(random.pick(this.confirmed.slice(-30)), random);
    }
  }

  /** The reviewers share one inbox, so they race for its calls and may disagree. */
  private async reviewer(random: Random): Promise<void> {
    const { admin } = this.world;
    while (this.reviewersWork) {
      const inbox = await this.wire.insist(
        { request: { op: "inbox" }, as: admin, send: (person) => person.get("/calls?status=pending") },
        random,
      );
      await Promise.all((inbox.body.data ?? []).map((call: Call) => this.decide(call, random)));
      await sleep(random.between(150, 450));
    }
  }

  private async decide(call: Call, random: Random, approve = random.chance(0.85)): Promise<void> {
    const edit = approve && random.chance(0.15) ? { ...call.args, text: "As corrected." } : undefined;
    const { status, body } = await this.wire.insist(
      {
        request: { op: "decide", callId: call.id, approve, args: edit ?? call.args },
        as: this.world.admin,
        send: (person) => this.world.decide(call, approve ? "approve" : "deny", { args: edit }, person),
      },
      random,
    );
    // A call that the gate now refuses would keep its agent waiting.
    if (approve && status !== 200 && body.code !== "not_pending") await this.decide(call, random, false);
  }
}
