import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { compilePolicy, EMPTY_POLICY } from "@/lib/core/policy/compile";
import type { KillSwitch } from "@/lib/core/schema/kill-switch";
import { indexKeys, type KeyIndex } from "@/lib/server/actors/key-index";
import type { Database, Tx } from "@/lib/server/db/database";
import type { LimitCounter, SigningKey } from "@/lib/server/db/generated/client";

/** What every decision depends on and admins rarely change. A commit is refused unless `epoch` is current. */
export interface Control extends KeyIndex {
  epoch: number;
  policy: CompiledPolicy;
  killSwitches: KillSwitch[];
  /** The one that signs is first. Some of the others may have retired. */
  signingKeys: SigningKey[];
  /** By the name that a limit gives its counter. */
  counters: ReadonlyMap<string | null, LimitCounter>;
}

/** The state of control and the time against which something is checked. A step is one. */
export interface Moment {
  control: Control;
  now: Date;
}

export async function loadKillSwitches(tx: Tx): Promise<KillSwitch[]> {
  return (await tx.killSwitch.findMany({ orderBy: { engagedAt: "asc" } })).map((row) => ({
    scope: JSON.parse(row.scopeJson),
    reason: row.reason,
    engaged_by: row.engagedBy,
    engaged_at: row.engagedAt.toISOString(),
  }));
}

function unloaded(): Control {
  return {
    epoch: -1,
    policy: compilePolicy(EMPTY_POLICY, 0),
    killSwitches: [],
    ...indexKeys([]),
    signingKeys: [],
    counters: new Map(),
  };
}

export class ControlCache {
  constructor(
    private readonly db: Database,
    private readonly latest: { control: Control } = { control: unloaded() },
  ) {}

  /** May be out of date. */
  get cached(): Control {
    return this.latest.control;
  }

  /** The same cache, refreshed over other connections. */
  through(db: Database): ControlCache {
    return new ControlCache(db, this.latest);
  }

  async fresh(): Promise<Control> {
    const { rows } = await this.db.pool.query<{ epoch: number }>("SELECT epoch FROM control");
    return this.at(rows[0]?.epoch ?? Number.NaN, this.db.prisma);
  }

  /** `epoch` was read first, so what is loaded is at least that new, and never passes for newer than it is. */
  async at(epoch: number, tx: Tx): Promise<Control> {
    const known = this.cached;
    if (known.epoch === epoch) return known;
    const newer = await tx.policyVersion.findFirst({
      where: { version: { gt: known.policy.version } },
      orderBy: { version: "desc" },
    });
    const counters = await tx.limitCounter.findMany({ where: { name: { not: null } } });
    const control: Control = {
      epoch,
      policy: newer ? compilePolicy(JSON.parse(newer.documentJson), newer.version) : known.policy,
      killSwitches: await loadKillSwitches(tx),
      ...indexKeys(await tx.apiKey.findMany()),
      signingKeys: await tx.signingKey.findMany({ orderBy: { retiresAt: { sort: "desc", nulls: "first" } } }),
      counters: new Map(counters.map((counter) => [counter.name, counter])),
    };
    if (epoch > this.cached.epoch) this.latest.control = control;
    return control;
  }
}
