import { isOpen } from "@/lib/core/calls/life-cycle";
import { mayPass, needs, progressOf, standingTakers } from "@/lib/core/calls/queue";
import type { Call, CallsPage } from "@/lib/core/schema/call";
import type { Colleague, QueueState } from "@/lib/core/schema/queue";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Runtime } from "@/lib/server/store/runtime";
import { findCall } from "./find-call";
import { waitingCalls } from "./needs-me";
import { AGENT_LEFT_MS, lastWaits } from "./presence";
import { describeCall } from "./present";
import { PERSON_FIELDS, votesByCall } from "./votes";

type Subject = Pick<Call, "id" | "status" | "decision" | "args_digest" | "created_at">;

/** For each of these calls that a remembered approval allowed, who gave that. */
async function giversOf({ db }: Runtime, calls: Subject[]): Promise<Map<string, Colleague>> {
  const ids = calls.filter(({ decision }) => decision === "ALLOW").map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const rows = await db.prisma.$queryRaw<(Colleague & { callId: string })[]>`
    SELECT c.id AS "callId", u.id, u.name, u.email
    FROM calls c JOIN grants g ON g.id = c.grant_id JOIN users u ON u.id = g.user_id WHERE c.id = ANY(${ids}::uuid[])`;
  return new Map(rows.map(({ callId, ...giver }) => [callId, giver]));
}

type Waiting = Pick<
  QueueState,
  "approvals" | "takers" | "viewers" | "agent_left_at" | "refused" | "needs_me" | "can_pass"
>;

const NOT_WAITING: Waiting = {
  approvals: null,
  takers: [],
  viewers: [],
  agent_left_at: null,
  refused: false,
  needs_me: false,
  can_pass: false,
};

async function waitingStates(
  runtime: Runtime,
  me: PersonActor,
  calls: Subject[],
): Promise<Map<string, Waiting>> {
  const pending = calls.filter(({ status }) => status === "pending");
  if (pending.length === 0) return new Map();
  const submitted = new Map(pending.map((call) => [call.id, Date.parse(call.created_at)]));
  const [tx, now, ids] = [runtime.db.prisma, new Date(), [...submitted.keys()]];
  const waiting = await waitingCalls(runtime, { tx, now }, ids);
  const heard = await lastWaits(runtime, ids, now);
  const views = await tx.callViewer.findMany({
    where: { callId: { in: ids }, userId: { not: me.id }, until: { gt: now } },
    orderBy: { userId: "asc" },
  });
  const named = [
    ...views.map(({ userId }) => userId),
    ...waiting.flatMap(({ takings }) =>
      takings.flatMap(({ userId, passedBy }) => [userId, passedBy ?? userId]),
    ),
  ];
  const users = await tx.user.findMany({ where: { id: { in: named } }, select: PERSON_FIELDS });
  const people = new Map<string | null, Colleague>(users.map((user) => [user.id, user]));

  return new Map(
    waiting.map((call) => {
      const standing = new Set(standingTakers(call).map(({ id }) => id));
      const heardAt = heard.get(call.id) ?? submitted.get(call.id) ?? 0;
      const state: Waiting = {
        approvals: progressOf(call),
        takers: call.takings.flatMap(({ userId, passedBy, until }) => {
          const person = standing.has(userId) && people.get(userId);
          return person
            ? { person, passed_by: people.get(passedBy) ?? null, until: until.toISOString() }
            : [];
        }),
        viewers: views.flatMap(({ callId, userId }) => (callId === call.id && people.get(userId)) || []),
        agent_left_at: now.getTime() - heardAt > AGENT_LEFT_MS ? new Date(heardAt).toISOString() : null,
        refused: call.isRefused,
        needs_me: needs(me, call),
        can_pass: mayPass(me, call),
      };
      return [call.id, state];
    }),
  );
}

/** Looks up the state of each of these calls, which the person may read, with a fixed number of queries. */
async function queueStates(
  runtime: Runtime,
  me: PersonActor,
  calls: Subject[],
): Promise<(call: Subject) => QueueState> {
  const waiting = await waitingStates(runtime, me, calls);
  const givers = await giversOf(runtime, calls);
  const votesOf = await votesByCall(
    runtime.db.prisma,
    calls.map(({ id, args_digest }) => ({ id, argsDigest: args_digest })),
  );
  return ({ id, status }) => {
    const votes = votesOf.get(id) ?? [];
    const approvers = votes.filter(({ decision }) => decision === "approve").map(({ person }) => person);
    return {
      ...(waiting.get(id) ?? NOT_WAITING),
      approved_by: approvers,
      denied_by: votes.find(({ decision }) => decision === "deny")?.person ?? null,
      remembered_by: givers.get(id) ?? null,
      can_take_back: isOpen(status) && me.role !== "auditor" && approvers.some((one) => one.id === me.id),
    };
  };
}

export async function queueStateOf(runtime: Runtime, me: PersonActor, id: string): Promise<QueueState> {
  const call = describeCall(runtime, await findCall(runtime.db.prisma, me, id));
  return (await queueStates(runtime, me, [call]))(call);
}

export async function withQueueStates(
  runtime: Runtime,
  me: PersonActor,
  page: CallsPage,
): Promise<CallsPage> {
  const stateOf = await queueStates(runtime, me, page.data);
  return { ...page, data: page.data.map((call) => ({ ...call, queue: stateOf(call) })) };
}
