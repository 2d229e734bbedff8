import { AppError, overloaded } from "@/lib/core/errors";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import { type Actor, ANONYMOUS } from "@/lib/server/actors/actor";
import { unknownCredential, validUntil } from "@/lib/server/actors/key-index";
import type { Control } from "@/lib/server/store/control";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";

/** An upload that falls this far behind this pace loses its room to any request that needs it. */
const MOST_LAG_MS = 200;
const PACE_BYTES_PER_MS = 256;
const SWEEP_MS = 250;

/** `urgent` is never refused. `waiting` is a long poll or an event stream. */
export type Lane = "working" | "waiting" | "urgent";

const ROOM = {
  working: { replica: LIMITS.requestsInFlight, key: LIMITS.keyRequests },
  waiting: { replica: LIMITS.waitingRequests, key: LIMITS.keyWaitingRequests },
};

/** How much of one limit is in use. */
interface Meter {
  name: string;
  limit: number;
  used: number;
  refusal(): AppError;
}

/** An amount that counts on each of its meters: the replica's, then the key's, then the session token's. */
interface Claim {
  amount: number;
  meters: Meter[];
}

/** What one request holds of its replica. */
export interface Ticket {
  lane: Lane;
  actor: Actor;
  requests: Claim;
  bytes: Claim;
}

type Resource = "requests" | "bytes";

/** A body that is still arriving. Nothing has been done with it, so it can be dropped safely. */
interface Upload {
  heardAt: number;
  /** The time up to which its bytes have kept the pace. Being ahead earns nothing. */
  pacedUntil: number;
  drop(reason: AppError): void;
}

function pastShare(who: string, what: string): AppError {
  return new AppError("rate_limited", `${who} may have ${what} under way at once.`, { retryAfterSeconds: 1 });
}

/** A token counts towards its key. Callers without a credential count as one key. */
function keyOf(actor: Actor): string | null {
  return actor.type === "session_token" ? actor.keyId : actor.id;
}

/** A revoked key's tokens may still read, but have nothing to send. */
function mayUpload(actor: Actor, control: Control): boolean {
  if (actor.type === "session_token" && !control.keysEnd.has(actor.keyId)) return false;
  return validUntil(actor, control) > Date.now();
}

/**
 * Counts what a replica has taken on, and refuses more at once, so that no queue behind it can grow. Shares
 * alone would let a few keys fill the replica, so room that is short is also taken back from uploads.
 */
export class Admission {
  private readonly meters = new Map<string, Meter>();
  private readonly uploads = new Map<Ticket, Upload>();
  private isSweepDue = false;

  constructor(private readonly runtime: Runtime) {}

  /** Every ticket must `leave`, also after a refusal. */
  ticketFor(lane: Lane): Ticket {
    return { lane, actor: ANONYMOUS, requests: { amount: 1, meters: [] }, bytes: { amount: 0, meters: [] } };
  }

  enter(ticket: Ticket): void {
    const { lane, requests } = ticket;
    if (lane === "urgent") return;
    const room = ROOM[lane].replica;
    this.join(requests, lane, room, () => overloaded(`requests ${lane} (${room})`));
    this.makeRoom(ticket, "requests");
  }

  /** Counts the request against its sender too, once that is known. */
  charge(ticket: Ticket, actor: Actor): void {
    const { lane, requests } = ticket;
    ticket.actor = actor;
    if (lane === "urgent") return;
    const room = ROOM[lane].key;
    this.join(requests, `${lane} ${keyOf(actor)}`, room, () =>
      pastShare("A key with its session tokens", `${room} requests ${lane}`),
    );
    if (actor.type === "session_token") {
      this.join(requests, `requests ${actor.id}`, LIMITS.tokenRequests, () =>
        pastShare("A session token", `${LIMITS.tokenRequests} requests`),
      );
    }
    this.makeRoom(ticket, "requests");
  }

  /**
   * Watches over a body while `read` receives it, and rejects as soon as it has to be dropped. `read` reports
   * the size of each chunk: a length that is only declared takes no room from others.
   */
  receive(ticket: Ticket, read: (onChunk: (bytes: number) => void) => Promise<void>): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      const startedAt = performance.now();
      let received = 0;
      let dropped: AppError | undefined;
      const drop = (reason: AppError): void => {
        dropped = reason;
        this.leave(ticket);
        reject(reason);
      };
      const upload: Upload = { heardAt: startedAt, pacedUntil: startedAt, drop };
      this.uploads.set(ticket, upload);
      this.scheduleSweep();
      read((bytes) => {
        if (dropped) throw dropped;
        upload.heardAt = performance.now();
        upload.pacedUntil = Math.min(upload.heardAt, upload.pacedUntil + bytes / PACE_BYTES_PER_MS);
        received += bytes;
        // Small bodies are bounded by the number of requests alone, so large ones cannot crowd them out.
        if (received > LIMITS.smallBodyBytes) this.holdBytes(ticket, received);
      }).then(() => {
        this.uploads.delete(ticket);
        resolve();
      }, reject);
    });
  }

  /** May be repeated. */
  leave(ticket: Ticket): void {
    this.uploads.delete(ticket);
    for (const { amount, meters } of [ticket.requests, ticket.bytes]) {
      for (const meter of meters.splice(0)) {
        meter.used -= amount;
        if (meter.used === 0) this.meters.delete(meter.name);
      }
    }
  }

  private join(claim: Claim, name: string, limit: number, refusal: () => AppError): void {
    const meter = this.meters.get(name) ?? { name, limit, used: 0, refusal };
    this.meters.set(name, meter);
    meter.used += claim.amount;
    claim.meters.push(meter);
  }

  private holdBytes(ticket: Ticket, amount: number): void {
    const { actor, bytes } = ticket;
    if (bytes.meters.length === 0) {
      const share = (who: string, id: string | null, limit: number): void =>
        this.join(bytes, `bytes ${id}`, limit, () => pastShare(who, `${mebibytes(limit)} of requests`));
      this.join(bytes, "bytes", LIMITS.bodyBytesInFlight, () => overloaded("large requests"));
      share("A key with its session tokens", keyOf(actor), LIMITS.keyBodyBytes);
      if (actor.type === "session_token") share("A session token", actor.id, LIMITS.tokenBodyBytes);
    }
    for (const meter of bytes.meters) meter.used += amount - bytes.amount;
    bytes.amount = amount;
    this.makeRoom(ticket, "bytes");
  }

  /** The narrowest meter first, so that a sender past its own share displaces nobody else. */
  private makeRoom(ticket: Ticket, resource: Resource): void {
    const { meters } = ticket[resource];
    for (let level = meters.length - 1; level >= 0; level--) {
      const meter = meters[level] as Meter;
      while (meter.used > meter.limit) {
        const upload = this.uploadToDrop(ticket, resource, level);
        if (!upload) throw meter.refusal();
        upload.drop(meter.refusal());
      }
    }
  }

  /**
   * One that lags, or whose sender would even without it hold more than the asker; among those, the oldest of
   * the sender that holds most. Equals that keep the pace never displace each other, or none might finish.
   */
  private uploadToDrop(asker: Ticket, resource: Resource, level: number): Upload | undefined {
    const { meters } = asker[resource];
    const askerHolds = meters[level + 1]?.used ?? Infinity;
    const lagsBefore = performance.now() - MOST_LAG_MS;
    let chosen: { upload: Upload; holds: number } | undefined;
    for (const [ticket, upload] of this.uploads) {
      const claim = ticket[resource];
      if (ticket === asker || claim.meters[level] !== meters[level]) continue;
      const holds = claim.meters[level + 1]?.used ?? claim.amount;
      const mustYield = upload.pacedUntil < lagsBefore || holds - claim.amount > askerHolds;
      if (mustYield && holds > (chosen?.holds ?? 0)) chosen = { upload, holds };
    }
    return chosen?.upload;
  }

  private scheduleSweep(): void {
    if (this.isSweepDue || this.uploads.size === 0) return;
    this.isSweepDue = true;
    setTimeout(async () => {
      await this.sweep();
      this.isSweepDue = false;
      this.scheduleSweep();
    }, SWEEP_MS).unref();
  }

  private async sweep(): Promise<void> {
    const uploads = [...this.uploads];
    if (uploads.length === 0) return;
    // Read after the list was made, so that it knows every key in it.
    const control = await this.runtime.control.fresh().catch(() => undefined);
    const silentBefore = performance.now() - LIMITS.silentSeconds * 1000;
    for (const [ticket, upload] of uploads) {
      if (!this.uploads.has(ticket)) continue;
      if (control && !mayUpload(ticket.actor, control)) upload.drop(unknownCredential());
      else if (upload.heardAt < silentBefore) {
        const message = `Nothing more of the request's body arrived for ${LIMITS.silentSeconds} seconds.`;
        upload.drop(new AppError("stalled", message));
      }
    }
  }
}

export const admissionOf = perReplica("admission", (runtime) => new Admission(runtime));
