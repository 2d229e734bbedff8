import { AppError, overloaded } from "@/lib/core/errors";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import { perReplica } from "@/lib/server/store/runtime";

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
  share?: Share;
}

/** What the requests of one session's token hold together. */
interface Share {
  sessionId: string;
  requests: number;
  bytes: number;
}

function pastShare(what: string): AppError {
  return new AppError("rate_limited", `A session token may have ${what} under way at once.`, {
    retryAfterSeconds: 1,
  });
}

/** Counts what a replica has taken on, and refuses more at once, so that no queue behind it can grow. */
export class Admission {
  private readonly requests: Record<Lane, number> = { working: 0, waiting: 0, urgent: 0 };
  private bytes = 0;
  private readonly shares = new Map<string, Share>();

  enter(lane: Lane): Ticket {
    if (this.requests[lane] >= ROOM[lane]) throw overloaded(`requests ${lane} (${ROOM[lane]})`);
    this.requests[lane]++;
    return { lane, bytes: 0 };
  }

  /** Counts the request against its session too, once that is known. */
  charge(ticket: Ticket, sessionId: string): void {
    ticket.share = this.shares.get(sessionId) ?? { sessionId, requests: 0, bytes: 0 };
    this.shares.set(sessionId, ticket.share);
    if (++ticket.share.requests > LIMITS.tokenRequests) throw pastShare(`${LIMITS.tokenRequests} requests`);
  }

  /** `bytes` is how much of the body has arrived. A length that is only declared takes no room from others. */
  hold(ticket: Ticket, bytes: number): void {
    if (bytes <= SMALL_BODY_BYTES) return;
    const { share } = ticket;
    this.bytes += bytes - ticket.bytes;
    if (share) share.bytes += bytes - ticket.bytes;
    ticket.bytes = bytes;
    if (share && share.bytes > LIMITS.tokenBodyBytes)
      throw pastShare(`${mebibytes(LIMITS.tokenBodyBytes)} of requests`);
    if (this.bytes > LIMITS.bodyBytesInFlight) throw overloaded("large requests");
  }

  leave(ticket: Ticket): void {
    this.requests[ticket.lane]--;
    this.bytes -= ticket.bytes;
    const { share } = ticket;
    if (!share) return;
    share.bytes -= ticket.bytes;
    if (--share.requests === 0) this.shares.delete(share.sessionId);
  }
}

export const admissionOf = perReplica("admission", () => new Admission());
