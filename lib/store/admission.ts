import { overloaded } from "@/lib/errors";
import { LIMITS } from "@/lib/limits";

/** Bodies up to this size are bounded by the number of requests alone, so large uploads cannot crowd them out. */
const SMALL_BODY_BYTES = 64 * 1024;

/** `urgent` is never refused. `waiting` is a long poll or an event stream. */
export type Lane = "working" | "waiting" | "urgent";

const ROOM: Record<Lane, number> = {
  working: LIMITS.requestsInFlight,
  waiting: LIMITS.waitingRequests,
  urgent: Number.POSITIVE_INFINITY,
};

/** What one request holds of its replica. */
export interface Ticket {
  lane: Lane;
  bytes: number;
}

/** Counts what a replica has taken on, and refuses more at once, so that no queue behind it can grow. */
export class Admission {
  private readonly requests: Record<Lane, number> = { working: 0, waiting: 0, urgent: 0 };
  private bytes = 0;

  enter(lane: Lane): Ticket {
    if (this.requests[lane] >= ROOM[lane]) throw overloaded(`requests ${lane} (${ROOM[lane]})`);
    this.requests[lane]++;
    return { lane, bytes: 0 };
  }

  /** `bytes` is how much of the body has arrived. A length that is only declared takes no room from others. */
  hold(ticket: Ticket, bytes: number): void {
    if (bytes <= SMALL_BODY_BYTES) return;
    this.bytes += bytes - ticket.bytes;
    ticket.bytes = bytes;
    if (this.bytes > LIMITS.bodyBytesInFlight) throw overloaded("large requests");
  }

  leave(ticket: Ticket): void {
    this.requests[ticket.lane]--;
    this.bytes -= ticket.bytes;
  }
}
