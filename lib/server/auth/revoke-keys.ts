import type { Step } from "@/lib/server/store/commit";

/**
 * For a step that changes control. Its commit also ends every session that these keys opened, resumed or took
 * over from the keys before them, since a session stands only while its vouchers do.
 */
export async function revokeKeys(step: Step, ids: string[]): Promise<void> {
  const revoked = await step.tx.apiKey.updateManyAndReturn({
    where: { id: { in: ids }, revokedAt: null },
    data: { revokedAt: step.now },
  });
  for (const key of revoked) {
    step.audit({ action: "key.revoked", resource: { type: "key", id: key.id } });
    if (key.firstId === null) continue;
    await step.tx.apiKey.updateMany({
      where: { OR: [{ id: key.firstId }, { firstId: key.firstId, rotations: { lt: key.rotations } }] },
      data: { generation: { increment: 1 } },
    });
  }
}
