import { isDeepStrictEqual } from "node:util";
import { v7 as uuid, v5 as uuidOfName } from "uuid";
import { AppError, fieldError } from "@/lib/core/errors";
import { isObserved } from "@/lib/core/gate/observing";
import { LIMITS } from "@/lib/core/limits";
import { narrowTools } from "@/lib/core/policy/tool-patterns";
import type { OpenedSession, OpenSession, Principal } from "@/lib/core/schema/session";
import { type AppActor, actsFor } from "@/lib/server/actors/actor";
import { newCredential, SESSION_TOKEN_PREFIX, sha256 } from "@/lib/server/actors/credentials";
import { hasEnded, unknownCredential } from "@/lib/server/actors/key-index";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import {
  type Family,
  lineage,
  openSessionFor,
  refuseEnded,
  type Session,
  sessionFor,
  toSession,
} from "./family";
import { families } from "./family-cache";
import { familyStep, reviseFamily, storeParts } from "./family-step";
import { intentPart, intentStartJson, lifetimeEnd } from "./intent";
import { startTurn } from "./open-turn";
import { carriedParts, handOver } from "./roll-over";

export interface Opening {
  session: OpenedSession;
  resumed: boolean;
  /** The root session, if the resume gave its principal another address. */
  readdressed?: string;
}

interface Request {
  runtime: Runtime;
  actor: AppActor;
  input: OpenSession;
  principal: Principal;
  /** The family that the new session continues. */
  earlier?: Family;
}

function voucherOf({ control }: Step, actor: AppActor): string {
  const voucher = control.vouchers.get(actor.id);
  if (!voucher) throw unknownCredential();
  return voucher;
}

async function issueToken(
  step: Step,
  keyId: string,
  session: Session,
  tools: string[],
): Promise<OpenedSession> {
  const token = newCredential(SESSION_TOKEN_PREFIX);
  await step.tx.sessionToken.createMany({ data: { hash: sha256(token), sessionId: session.id, keyId } });
  return { id: session.id, token, tools, expires_at: session.expiresAt.toISOString() };
}

async function create(
  step: Step,
  request: Request,
  under?: { family: Family; parent: Session },
): Promise<Opening> {
  const { actor, input, principal } = request;
  const earlier = request.earlier?.root;
  if (under && under.family.sessions.size >= LIMITS.familySessions) {
    throw new AppError(
      "too_large",
      `A session and its descendants are at most ${LIMITS.familySessions} sessions.`,
      { reason: "full" },
    );
  }
  const id = uuid();
  const bound = under?.parent ?? (input.refresh_tools ? undefined : earlier);
  const tools = narrowTools(offeredTools(step, actor.agent, bound), input.tools);
  const session = toSession(
    await step.tx.session.create({
      data: {
        id,
        rootId: under?.parent.rootId ?? id,
        parentId: under?.parent.id,
        originId: earlier ? (earlier.originId ?? earlier.id) : under?.parent.originId,
        keyId: actor.id,
        vouchers: [...new Set([...((under?.parent ?? earlier)?.vouchers ?? []), voucherOf(step, actor)])],
        agent: actor.agent,
        principalId: principal.id,
        tenant: principal.tenant,
        principalJson: JSON.stringify(principal),
        tools,
        externalId: earlier ? earlier.externalId : input.external_id,
        turn: 1,
        exposed: earlier !== undefined,
        intentJson: intentStartJson(input),
        trigger: input.trigger,
        ttlSeconds: input.ttl_seconds,
        createdAt: step.now,
        expiresAt: lifetimeEnd(step.now, input.ttl_seconds, under?.parent),
      },
    }),
  );
  step.audit({
    action: "session.opened",
    resource: { type: "session", id },
    sessionId: id,
    details: {
      agent: actor.agent,
      principal: principal.id,
      parent_id: session.parentId,
      trigger: input.trigger,
      ...(earlier && { continues: earlier.id }),
    },
  });
  const before = under?.family ?? { root: session, revision: 0, sessions: [], parts: [] };
  const family = { ...before, sessions: new Map([...before.sessions, [id, session]]) };
  const intent = intentPart(session, 1, input);
  const inputs = input.provenance ?? [];
  let staged = await storeParts(step, { family, session, inputs, path: "/provenance", intent });
  if (request.earlier) {
    const carried = carriedParts(request.earlier);
    staged = await storeParts(step, { family: staged.family, session, inputs: carried, path: "/continues" });
    await reviseFamily(step, id);
    await handOver(step, request.earlier.root, id);
  }
  await reviseFamily(step, session.rootId);
  step.afterCommit(() => families(request.runtime).remember(staged.family));
  return { session: await issueToken(step, actor.id, session, tools), resumed: false };
}

/** An observed agent is offered `*`, so that its open sessions have whatever tools it is given on the way to being gated. */
function offeredTools(
  { control: { policy }, now }: Step,
  agent: string,
  parent: Session | undefined,
): string[] {
  const given = new Set(policy.offeredTo(agent));
  if (isObserved(policy, agent, now)) given.add("*");
  return narrowTools(given, parent?.tools);
}

/** The intent stands unless it has a new `intent_id`. The host's newer word on roles and tools is taken. */
async function resume(step: Step, request: Request, before: Family, sessionId: string): Promise<Opening> {
  const { actor, input } = request;
  const found = { family: before, session: openSessionFor(actor, before, sessionId, step) };
  step.audit({ action: "session.resumed", resource: { type: "session", id: sessionId }, sessionId });
  const { family, session } = input.intent_id ? await startTurn(step, before, found.session, input) : found;
  await storeParts(step, { family, session, inputs: input.provenance ?? [], path: "/provenance" });
  const parent = family.sessions.get(session.parentId ?? "");
  const tools = narrowTools(
    input.refresh_tools ? offeredTools(step, actor.agent, parent) : session.tools,
    input.tools,
  );
  if (input.refresh_tools) await step.tx.session.updateMany({ where: { id: sessionId }, data: { tools } });
  for (const member of family.sessions.values()) {
    const kept = narrowTools(member.tools, tools);
    const isRefreshed = input.refresh_tools && member.id === sessionId;
    if (
      !isDeepStrictEqual(kept, [...member.tools]) &&
      !isRefreshed &&
      lineage(family, member.id).has(sessionId)
    ) {
      await step.tx.session.updateMany({ where: { id: member.id }, data: { tools: kept } });
    }
  }
  const voucher = voucherOf(step, actor);
  const unvouched = [...family.sessions.values()].flatMap(({ id, vouchers }) =>
    !vouchers.includes(voucher) && lineage(family, id).has(sessionId) ? [id] : [],
  );
  if (unvouched.length > 0)
    await step.tx.session.updateMany({
      where: { id: { in: unvouched } },
      data: { vouchers: { push: voucher } },
    });
  const principalJson = JSON.stringify(request.principal);
  await step.tx.session.updateMany({
    where: { rootId: session.rootId, principalJson: { not: principalJson } },
    data: { principalJson },
  });
  await reviseFamily(step, session.rootId);
  const readdressed = session.principal.email === request.principal.email ? undefined : session.rootId;
  return { session: await issueToken(step, request.actor.id, session, tools), resumed: true, readdressed };
}

async function findOpen(step: Step, { actor, input, principal }: Request): Promise<string | undefined> {
  if (!input.external_id) return undefined;
  const rows = await step.tx.session.findMany({
    where: {
      externalId: input.external_id,
      agent: actor.agent,
      principalId: principal.id,
      tenant: principal.tenant ?? null,
      parentId: input.parent_id ?? null,
      endedAt: null,
      expiresAt: { gt: step.now },
    },
    select: { id: true, endedAt: true, vouchers: true },
  });
  return rows.find((row) => !hasEnded(row, step.control))?.id;
}

function openChild(
  runtime: Runtime,
  actor: AppActor,
  input: OpenSession,
  parentId: string,
): Promise<Opening> {
  return familyStep(runtime, { actor, sessionId: parentId, ignoresControl: true }, async (step, family) => {
    const parent = openSessionFor(actor, family, parentId, step);
    const { principal } = parent;
    const { id, tenant = principal.tenant } = input.principal ?? principal;
    if (id !== principal.id || tenant !== principal.tenant) {
      throw fieldError("/principal", "A child session keeps its parent's principal", "forbidden");
    }
    const request = { runtime, actor, input, principal };
    const openId = await findOpen(step, request);
    return openId ? resume(step, request, family, openId) : create(step, request, { family, parent });
  });
}

/** A session has one successor, which a second caller resumes. */
async function openSuccessor(request: Request, earlierId: string): Promise<Opening> {
  const { runtime, actor, principal } = request;
  const options = { actor, sessionId: earlierId, ignoresControl: true };
  const opened = await familyStep(runtime, options, async (step, earlier) => {
    const session = sessionFor(actor, earlier, earlierId);
    if (session.parentId) throw fieldError("/continues", "Name the root session, not a child");
    if (session.principalId !== principal.id || session.tenant !== (principal.tenant ?? null)) {
      throw fieldError("/principal", "A session that continues another keeps its principal", "forbidden");
    }
    refuseEnded(session, step);
    return session.continuedBy ?? create(step, { ...request, earlier });
  });
  return typeof opened === "string" ? resumeRoot(request, opened) : opened;
}

function resumeRoot(request: Request, sessionId: string): Promise<Opening> {
  const { runtime, actor } = request;
  return familyStep(runtime, { actor, sessionId, ignoresControl: true }, (step, family) =>
    resume(step, request, family, sessionId),
  );
}

export async function openSession(runtime: Runtime, actor: AppActor, input: OpenSession): Promise<Opening> {
  if (input.parent_id && input.continues) throw fieldError("/continues", "Cannot be given with parent_id");
  if (input.parent_id) return openChild(runtime, actor, input, input.parent_id.toLowerCase());
  if (!input.principal) throw fieldError("/principal", "Required");
  if (!actsFor(actor, input.principal.id)) {
    throw fieldError(
      "/principal/id",
      `This key acts only for the principal “${actor.principal}”`,
      "forbidden",
    );
  }
  const request = { runtime, actor, input, principal: input.principal };
  if (input.continues) return openSuccessor(request, input.continues.toLowerCase());
  // A thread has no family to lock until its session exists, so racing openers lock its name instead.
  const thread = input.external_id && uuidOfName(input.external_id, uuidOfName.URL);
  const opened = await commit(
    runtime,
    { actor, families: thread ? [thread] : [], ignoresControl: true },
    async (step) => (await findOpen(step, request)) ?? create(step, request),
  );
  return typeof opened === "string" ? resumeRoot(request, opened) : opened;
}
