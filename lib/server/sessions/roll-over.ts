// A session that is full or has expired goes on in a new one. The agent's context is the same, so what bound it still does.
import { classifyParts, LEVELS } from "@/lib/core/dlp/classify-parts";
import { AppError } from "@/lib/core/errors";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import { EARLIER_SESSION, isEarlierSessionNotice } from "@/lib/core/provenance/part-type";
import { counted } from "@/lib/core/schema/counted";
import { PartInput } from "@/lib/core/schema/part";
import type { Tx } from "@/lib/server/db/database";
import type { Step } from "@/lib/server/store/commit";
import type { Family, HeldPart, Session } from "./family";
import { reviseFamily } from "./family-step";
import { turnStatedBy } from "./intent";

/** Shares of the quota. The rest is the new session's own. */
const [NEWEST_SHARE, CLASSIFIED_SHARE] = [1 / 4, 1 / 2];
const AsSent = PartInput.omit({ call_id: true, derived_from: true }).strip();

/** Every root of the chain that this one is in. */
export async function chainOf(tx: Tx, { id, originId }: Session): Promise<string[]> {
  const origin = originId ?? id;
  const later = await tx.session.findMany({ where: { originId: origin }, select: { id: true } });
  return [origin, ...later.map((session) => session.id)];
}

function notice({ root }: Family, left: number): PartInput {
  const missing = [
    left > 0 && `${counted(left, "part")} that the agent was given there`,
    root.originId && "whatever that session itself left behind",
  ].filter(Boolean);
  const loss = ` Not shown or traced here: ${missing.join(", and ")}. The agent may still act on that text, so a value marked as its own may come from there.`;
  return {
    id: `earlier-session-${root.id}`,
    type: EARLIER_SESSION,
    source: "Countersign",
    authority: "untrusted_data",
    content: `This session continues the session ${root.id}.${missing.length > 0 ? loss : ""}`,
  };
}

/** All that is classified, since only a held part is kept from leaving, then the newest untrusted parts and a notice of the rest. */
export function carriedParts(family: Family): PartInput[] {
  const parts = family.parts.filter(
    ({ prepared: { part } }) => !part.erased && !isEarlierSessionNotice(part),
  );
  const classified = classifyParts(parts.map(({ prepared }) => prepared));
  const levels = new Map(
    LEVELS.flatMap((level) => classified?.[level].map(({ part }) => [part.ref, level] as const) ?? []),
  );
  const kept = new Set<HeldPart>();
  let bytes = 0;
  const keep = (held: HeldPart, share: number): boolean => {
    if (kept.size >= LIMITS.sessionParts * share || bytes + held.bytes > LIMITS.sessionBytes * share)
      return false;
    kept.add(held);
    bytes += held.bytes;
    return true;
  };
  if (!parts.every((held) => !levels.has(held.prepared.part.ref) || keep(held, CLASSIFIED_SHARE))) {
    throw new AppError(
      "too_large",
      `This session cannot be continued: its classified parts exceed ${LIMITS.sessionParts * CLASSIFIED_SHARE} parts or ${mebibytes(LIMITS.sessionBytes * CLASSIFIED_SHARE)}.`,
    );
  }
  for (const held of parts.toReversed())
    if (!held.prepared.part.trusted && !kept.has(held)) keep(held, NEWEST_SHARE);

  const carried = parts
    .filter((held) => kept.has(held))
    .map(({ sessionId, prepared: { part } }): PartInput => {
      const sent = AsSent.parse(part);
      const classification =
        levels.get(part.ref) ?? (part.supplied_by === "host" ? part.classification : undefined);
      const authority = part.authority === "tool_output" ? part.authority : "untrusted_data";
      // The host may send a part again, so only one that is carried unchanged keeps its id.
      const isSame =
        sessionId === family.root.id &&
        part.supplied_by === "host" &&
        turnStatedBy(part) === undefined &&
        !part.call_id &&
        !part.derived_from &&
        authority === part.authority &&
        classification === part.classification;
      return {
        ...sent,
        authority,
        classification,
        id: isSame ? part.id : `earlier-${sessionId}-${part.ref}`,
      };
    });
  // The intent that stands is stated again.
  const left = family.parts.filter(
    (held) =>
      !kept.has(held) &&
      !isEarlierSessionNotice(held.prepared.part) &&
      held.prepared.part.turn !== family.root.turn,
  );
  return [notice(family, left.length), ...carried];
}

/** The earlier session stays open for the calls that wait in it. */
export async function handOver(step: Step, earlier: Session, nextId: string): Promise<void> {
  await step.tx.session.updateMany({
    where: { id: earlier.id },
    data: { continuedBy: nextId, externalId: null },
  });
  await step.tx.$executeRaw`
    INSERT INTO guarded_calls (root_id, turn, key)
    SELECT ${nextId}::uuid, 1, key FROM guarded_calls WHERE root_id = ${earlier.id}::uuid AND turn = ${earlier.turn}`;
  await reviseFamily(step, earlier.id, { exposed: true });
}
