import { EventEmitter } from "node:events";
import type { Database } from "@/lib/server/db/database";

export const CHANNEL = "countersign";

/**
 * `calls` alone wakes every inbox; `calls:a,b` those that show a or b, and whoever waits on them; `calls:*` all of these.
 * `sessions:` does the same for those who watch sessions that have ended.
 */
export type Notice = "control" | "calls" | `${"calls" | "sessions"}:${string}`;
export type Topic = "control" | "calls" | `${"call" | "session"}:${string}`;

/** A notification's payload holds 8,000 bytes. */
const IDS_IN_A_NOTICE = 200;
/** Bounds what piles up for a subscriber who has stopped reading. */
const IDS_REMEMBERED = 10_000;

function listOf(ids: string[]): string {
  return ids.length > IDS_IN_A_NOTICE ? "*" : ids.join(",");
}

export function callsChanged(ids: string[]): Notice {
  return `calls:${listOf(ids)}`;
}

export function sessionsEnded(ids: string[]): Notice {
  return `sessions:${listOf(ids)}`;
}

/** Tells this replica's waiters to look again. A notice carries no state, so a repeated one does no harm. */
export class Notices {
  private readonly emitter = new EventEmitter().setMaxListeners(0);
  draining = false;

  listenTo(db: Database): Promise<void> {
    return db.listen(CHANNEL, {
      onMessage: (notice) => this.deliver(notice as Notice),
      onGap: () => this.wakeEveryone(),
    });
  }

  deliver(notice: Notice): void {
    if (notice === "control") {
      this.emitter.emit("control");
      return;
    }
    const kind = notice.startsWith("sessions:") ? "session" : "call";
    const ids = notice.slice(`${kind}s:`.length);
    if (kind === "call") this.emitter.emit("calls", ids || "*");
    const topics =
      ids === "*"
        ? this.emitter.eventNames().filter((topic) => String(topic).startsWith(`${kind}:`))
        : ids.split(",").map((id) => `${kind}:${id}`);
    for (const topic of topics) this.emitter.emit(topic);
  }

  /** Sends every waiter home, for a shutdown. */
  drain(): void {
    this.draining = true;
    this.wakeEveryone();
  }

  /** Subscribe before reading the state, so that a change between the read and the wait is not missed. */
  subscribe(topics: Topic[], signal: AbortSignal): Subscription {
    const heard = new Set<Topic>();
    const changed = new Set<string>();
    let wake = (): void => {};
    const onAbort = (): void => wake();
    const listeners = topics.map((topic) => {
      const listener = (callIds?: string): void => {
        heard.add(topic);
        if (callIds && !changed.has("*")) for (const id of callIds.split(",")) changed.add(id);
        if (changed.size > IDS_REMEMBERED) changed.add("*");
        wake();
      };
      this.emitter.on(topic, listener);
      return { topic, listener };
    });
    signal.addEventListener("abort", onAbort);
    const isOver = (): boolean => this.draining || signal.aborted;

    return {
      isOver,
      next: async (timeoutMs) => {
        if (heard.size === 0 && !isOver()) {
          let timer: NodeJS.Timeout | undefined;
          await new Promise<void>((resolve) => {
            wake = resolve;
            timer = setTimeout(resolve, timeoutMs);
          });
          clearTimeout(timer);
        }
        const news = [...heard];
        heard.clear();
        return news;
      },
      changedCalls: () => {
        const ids = changed.has("*") ? null : [...changed];
        changed.clear();
        return ids;
      },
      close: () => {
        for (const { topic, listener } of listeners) this.emitter.off(topic, listener);
        signal.removeEventListener("abort", onAbort);
      },
    };
  }

  private wakeEveryone(): void {
    this.deliver("control");
    this.deliver("calls:*");
  }
}

export interface Subscription {
  /** The topics heard since the last call; waits for one if there are none yet. */
  next(timeoutMs: number): Promise<Topic[]>;
  /** The calls that the topic `calls` has been about since this was last asked; null if it may be any. */
  changedCalls(): string[] | null;
  /** True once the client has left or the server is shutting down. */
  isOver(): boolean;
  close(): void;
}
