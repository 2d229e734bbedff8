import { AppError } from "@/lib/core/errors";
import type { Restore } from "@/lib/core/schema/kill-switch";
import type { Actor } from "@/lib/server/actors/actor";
import type { Runtime } from "@/lib/server/store/runtime";

/** A restore comes before any server, so an answer of null cannot go out of date and needs no step. */
export async function uncheckedRestore({ db }: Runtime): Promise<Restore> {
  const { _min } = await db.prisma.killSwitch.aggregate({ _min: { backupMadeAt: true } });
  return { backup_made_at: _min.backupMadeAt?.toISOString() ?? null };
}

/** An admin key may have been revoked since the backup, so it changes nothing until a person has looked. */
export async function refuseKeyAfterRestore(runtime: Runtime, actor: Actor): Promise<void> {
  if (actor.type !== "admin_key" || !(await uncheckedRestore(runtime)).backup_made_at) return;
  throw new AppError(
    "forbidden",
    `A backup was restored. Until an admin releases the kill switch at ${runtime.settings.url}/restore, an admin key can only read, engage a kill switch and revoke keys.`,
  );
}
