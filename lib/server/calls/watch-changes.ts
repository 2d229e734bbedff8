import { setTimeout as sleep } from "node:timers/promises";
import type { PersonActor } from "@/lib/server/actors/actor";
import { lapseOf, presentPerson } from "@/lib/server/actors/standing";
import type { Tx } from "@/lib/server/db/database";
import type { Topic } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { confined, mayRead, readableSql } from "./need-to-know";

/** Also how soon the console learns that the database is away. */
const HEARTBEAT_MS = 5_000;
/** A burst of calls makes one refresh of the inbox, not one for each. */
const QUIET_MS = 250;

/** A person must also hear of a change that takes a waiting call away from them. */
async function waitingFor(tx: Tx, person: PersonActor): Promise<Set<string>> {
  if (!confined(person)) return new Set();
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM calls WHERE status = 'pending' AND ${readableSql(person)}`;
  return new Set(rows.map(({ id }) => id));
}

/**
 * Server-sent events that say what to load again. Calls that the person cannot read cause none, and do not move
 * the heartbeat. The stream ends when the person loses a role or a group, and follows when they gain one.
 */
export async function* watchChanges(
  runtime: Runtime,
  actor: PersonActor,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const tx = runtime.db.prisma;
  const subscription = runtime.notices.subscribe(["calls", "control"], signal);
  try {
    let person = actor;
    let waiting = await waitingFor(tx, person);
    yield "retry: 1000\n\n";
    for (let beatAt = performance.now() + HEARTBEAT_MS; !subscription.isOver();) {
      const topics = new Set<Topic>(await subscription.next(beatAt - performance.now()));
      const changed = subscription.changedCalls();
      if (subscription.isOver() || (await lapseOf(tx, person))) return;
      if (confined(person) && topics.has("calls") && changed) {
        const isTheirs = changed.some((id) => waiting.has(id)) || (await mayRead(tx, person, ...changed));
        if (!isTheirs) topics.delete("calls");
      }
      if (topics.has("control")) {
        const { groups } = presentPerson(await tx.user.findUniqueOrThrow({ where: { id: person.id } }));
        const gained = groups.filter((group) => !person.groups.includes(group));
        if (gained.length > 0) topics.add("calls");
        person = { ...person, groups: [...person.groups, ...gained] };
      }
      if (topics.has("calls")) waiting = await waitingFor(tx, person);
      if (topics.size > 0 || performance.now() >= beatAt) {
        yield [...topics].map((topic) => `data: ${topic}\n\n`).join("") || ":\n\n";
        beatAt = performance.now() + HEARTBEAT_MS;
      }
      if (!subscription.isOver()) await sleep(QUIET_MS);
    }
  } finally {
    subscription.close();
  }
}
