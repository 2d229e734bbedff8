import { decodeJwt } from "jose";
import type { AuditName, AuditStatus, Checkpoint, SealClaims } from "@/lib/core/schema/audit";
import type { Runtime } from "@/lib/server/store/runtime";
import { settledEventId } from "@/lib/server/store/settled-event-id";

function toCheckpoint(seal: string): Checkpoint {
  const { number, last_id, sealed_at } = decodeJwt<SealClaims>(seal);
  return { number, last_id, sealed_at, seal };
}

export async function auditStatus(runtime: Runtime): Promise<AuditStatus> {
  const head = await runtime.db.prisma.auditSeal.findFirst({
    orderBy: { number: "desc" },
    select: { token: true },
  });
  return {
    last_event_id: String(await settledEventId(runtime)),
    checkpoint: head && toCheckpoint(head.token),
  };
}

/** Events hold ids alone, and an auditor may not list people or keys. */
export async function auditNames({ db: { prisma } }: Runtime): Promise<AuditName[]> {
  const people = await prisma.user.findMany({ select: { id: true, email: true }, orderBy: { email: "asc" } });
  const keys = await prisma.apiKey.findMany({ select: { id: true, name: true }, orderBy: { name: "asc" } });
  return [
    ...people.map(({ id, email }) => ({ id, type: "person" as const, name: email })),
    ...keys.map((key) => ({ ...key, type: "key" as const })),
  ];
}
