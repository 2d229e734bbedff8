import { isDeepStrictEqual } from "node:util";
import { AppError, fieldError } from "@/lib/core/errors";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import type { JsonObject } from "@/lib/core/schema/common";
import { type Part, PartInput } from "@/lib/core/schema/part";
import type { Actor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import type { Part as PartRow } from "@/lib/server/db/generated/client";
import type { NewEvent } from "@/lib/server/store/event";
import { type Family, type HeldPart, holdPart, lineage, type Session } from "./family";
import { INTENT_ID } from "./intent";
import { claimsTrust, judgeTrust, type SourceCall, trustedCalls } from "./part-trust";

const SENT_FIELDS = PartInput.keyof().options;

export interface NewPart extends PartInput {
  /** Passes the part over if the session has one with its `id`, or with the same mark after the id's last dash. */
  once?: "id" | "mark";
  /** The call that `call_id` names, if it is at hand. */
  call?: SourceCall;
}

function markIn(id: string): string {
  return id.slice(id.lastIndexOf("-") + 1);
}

/** Parts that are checked and numbered but not yet stored, and the family as it will be with them. */
export interface StagedParts {
  family: Family;
  rows: PartRow[];
  events: NewEvent[];
}

interface Staging {
  tx: Tx;
  actor: Actor;
  policy: CompiledPolicy;
  family: Family;
  session: Session;
  now: Date;
  inputs: NewPart[];
  /** Where `inputs` stand in the request, for errors. */
  path: string;
  /** A turn's intent, which the store itself words as a part. */
  intent?: Omit<Part, "ref">;
}

/** A part as the audit log may name it: the agent's own ids are content. */
export function auditedSource(part: Part): JsonObject {
  const { ref, authority, trusted, supplied_by } = part;
  return { ref, id: supplied_by === "host" ? part.id : null, authority, trusted };
}

function refuseClaims(input: PartInput, at: string): void {
  if (claimsTrust(input.authority)) {
    throw fieldError(
      `${at}/authority`,
      `Only the app key can state ${input.authority} authority`,
      "forbidden",
    );
  }
  if (input.call_id)
    throw fieldError(`${at}/call_id`, "Only the app key can tie a part to a call", "forbidden");
}

export function tooManyParts(reason?: "full"): AppError {
  return new AppError("too_large", `A session holds at most ${LIMITS.sessionParts} parts.`, { reason });
}

function bytesOf(parts: HeldPart[]): number {
  return parts.reduce((sum, held) => sum + held.bytes, 0);
}

/** Both lists are of one supplier's parts. */
function checkQuotas(inSession: HeldPart[], inFamily: HeldPart[]): void {
  const refuse = (message: string): never => {
    throw new AppError("too_large", message, { reason: "full" });
  };
  if (bytesOf(inSession) > LIMITS.sessionBytes)
    refuse(`A session holds at most ${mebibytes(LIMITS.sessionBytes)} of parts.`);
  if (inFamily.length > LIMITS.familyParts)
    refuse(`A session and its descendants hold at most ${LIMITS.familyParts} parts.`);
  if (bytesOf(inFamily) > LIMITS.familyBytes)
    refuse(`A session and its descendants hold at most ${mebibytes(LIMITS.familyBytes)} of parts.`);
}

/** A request that is judged again stages its parts again, and must find them as prepared as it left them. */
const stagedBefore = new WeakMap<object, HeldPart>();

export async function stageParts(staging: Staging): Promise<StagedParts> {
  const { family, session, inputs, intent } = staging;
  if (inputs.length === 0 && !intent) return { family, rows: [], events: [] };
  const supplier = staging.actor.type === "session_token" ? "agent" : "host";
  const sessionIds = lineage(family, session.id);
  const calls = supplier === "host" ? await trustedCalls(staging.tx, { ...staging, sessionIds }) : new Map();

  const own: HeldPart[] = [];
  const ownById = new Map<string, Part>();
  const trustById = new Map<string, boolean>();
  const marks = inputs.some(({ once }) => once === "mark") ? new Set<string>() : undefined;
  const note = (held: HeldPart): void => {
    const { part } = held.prepared;
    if (part.supplied_by !== supplier || !sessionIds.has(held.sessionId)) return;
    trustById.set(part.id, part.trusted && trustById.get(part.id) !== false);
    if (held.sessionId !== session.id) return;
    own.push(held);
    ownById.set(part.id, part);
    marks?.add(markIn(part.id));
  };
  family.parts.forEach(note);

  const added: HeldPart[] = [];
  const add = (sent: object, unnumbered: Omit<Part, "ref">): void => {
    const part = { ...unnumbered, ref: family.parts.length + added.length + 1 };
    const before = stagedBefore.get(sent);
    const isSame = before?.sessionId === session.id && isDeepStrictEqual(before.prepared.part, part);
    const held = isSame ? before : holdPart(session.id, part);
    stagedBefore.set(sent, held);
    added.push(held);
    note(held);
    if (own.length > LIMITS.sessionParts) throw tooManyParts("full");
  };
  if (intent) add(intent, intent);
  const known = {
    turn: family.root.turn,
    calls,
    isTrustedSource: (id: string) => trustById.get(id) === true,
  };
  inputs.forEach((given, index) => {
    const { once, call: _, ...input } = given;
    const at = `${staging.path}/${index}`;
    if (supplier === "agent") refuseClaims(input, at);
    const earlier = ownById.get(input.id);
    if ((once && earlier) || (once === "mark" && marks?.has(markIn(input.id)))) return;
    if (earlier) {
      const changed = SENT_FIELDS.find((field) => !isDeepStrictEqual(earlier[field], input[field]));
      if (!changed) return;
      throw fieldError(
        `${at}/${changed}`,
        "Parts never change, and this id is stored with another value",
        "conflict",
      );
    }
    if (supplier === "host" && INTENT_ID.test(input.id)) {
      throw fieldError(`${at}/id`, "This id is kept for a turn's intent", "conflict");
    }
    add(given, {
      ...input,
      supplied_by: supplier,
      ...(supplier === "host" ? judgeTrust(input, known) : { trusted: false }),
    });
  });
  if (added.length === 0) return { family, rows: [], events: [] };
  const held = family.parts.concat(added);
  checkQuotas(
    own,
    held.filter(({ prepared }) => prepared.part.supplied_by === supplier),
  );

  const parts = added.map((held) => held.prepared.part);
  const place = { rootId: session.rootId, sessionId: session.id, createdAt: staging.now };
  return {
    family: { ...family, revision: family.revision + 1, parts: held },
    rows: parts.map((part) => ({ ...place, ref: part.ref, partJson: JSON.stringify(part) })),
    events: [
      {
        action: "provenance.added",
        resource: { type: "session", id: session.id },
        sessionId: session.id,
        details: { sources: parts.map(auditedSource) },
      },
    ],
  };
}
