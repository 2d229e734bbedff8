import type { KillScope, KillSwitch } from "@/lib/core/schema/kill-switch";

export type KillTarget = Record<keyof KillScope, string | null | undefined>;

/** A scope is typed by a person and so trimmed; the name that it stops may have come with spaces around it. */
export function findKillSwitch(switches: readonly KillSwitch[], target: KillTarget): KillSwitch | undefined {
  return switches.find(({ scope }) =>
    Object.entries(scope).every(([field, value]) => target[field as keyof KillScope]?.trim() === value),
  );
}
