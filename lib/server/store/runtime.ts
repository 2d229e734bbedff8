import type { Settings } from "@/lib/server/config/settings";
import type { Database } from "@/lib/server/db/database";
import type { ControlCache } from "./control";
import type { Notices } from "./notices";

/** One replica's connections and caches. Every operation takes it as its first argument. */
export interface Runtime {
  settings: Settings;
  secret: string;
  db: Database;
  control: ControlCache;
  notices: Notices;
  /** This runtime over the reserved connections, if the database has any. */
  urgent?: Runtime;
  /** What `perReplica` keeps. */
  state: Map<string, unknown>;
  /** Run at shutdown, before the database is closed. */
  cleanUps: (() => Promise<void>)[];
}

/**
 * A cache or queue that each replica makes on first use. It is found by name, since the launcher and Next's
 * bundle each have a copy of the module that declares it.
 */
export function perReplica<Value>(
  name: string,
  create: (runtime: Runtime) => Value,
): (runtime: Runtime) => Value {
  return (runtime) => {
    if (!runtime.state.has(name)) runtime.state.set(name, create(runtime));
    return runtime.state.get(name) as Value;
  };
}
