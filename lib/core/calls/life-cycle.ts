import type { CallStatus, Decision } from "@/lib/core/schema/call";

/** The states in which a call may still come to run. */
export const OPEN = ["pending", "approved"] as const satisfies CallStatus[];

/** Every change of a stored call. The trigger `calls_move` holds the database to the same table. */
export const MOVES = {
  edit: { from: ["pending"], to: "pending" },
  approve: { from: ["pending"], to: "approved" },
  deny: { from: ["pending"], to: "denied" },
  /** Only of a held call, and it raises `take_backs`, which ends the confirmation. */
  takeBack: { from: ["approved"], to: "pending" },
  redeem: { from: ["approved"], to: "redeemed" },
  cancel: { from: OPEN, to: "cancelled" },
  expire: { from: OPEN, to: "expired" },
} as const satisfies Record<string, { from: readonly CallStatus[]; to: CallStatus }>;

export type Move = keyof typeof MOVES;

/** Where a call's life starts. */
export function firstStatus(decision: Decision): CallStatus {
  if (decision === "ALLOW") return "approved";
  return decision === "REQUIRE_HUMAN_APPROVAL" ? "pending" : "denied";
}

export function canMove(status: string, move: Move): boolean {
  return (MOVES[move].from as readonly string[]).includes(status);
}

/** Throws on a move that the table lacks. */
export function statusAfter(status: string, move: Move): CallStatus {
  if (!canMove(status, move)) throw new Error(`A call that is ${status} cannot make the move “${move}”.`);
  return MOVES[move].to;
}

export function isOpen(status: string): boolean {
  return (OPEN as readonly string[]).includes(status);
}

/** A call is expired from the moment its time is up, also before the job that stores this has run. */
export function statusAt(call: { status: string; expiresAt: Date }, now: Date): CallStatus {
  return isOpen(call.status) && call.expiresAt <= now ? MOVES.expire.to : (call.status as CallStatus);
}
