// The only code that writes a stored call's status.
import { MOVES, type Move, statusAfter } from "@/lib/core/calls/life-cycle";
import type { Tx } from "@/lib/server/db/database";
import { type Call as CallRow, Prisma } from "@/lib/server/db/generated/client";

type Changes = Partial<Omit<CallRow, "id" | "status">>;

/** The call as it is after a move. Throws if its state does not allow the move. */
export function moved<Row extends Pick<CallRow, "status">>(call: Row, move: Move, changes: Changes): Row {
  return { ...call, ...changes, status: statusAfter(call.status, move) };
}

/** Moves a call whose row the step has locked. */
export async function moveCall(tx: Tx, call: CallRow, move: Move, changes: Changes): Promise<CallRow> {
  const after = moved(call, move, changes);
  const where = { id: call.id, status: call.status };
  const { count } = await tx.call.updateMany({ where, data: { ...changes, status: after.status } });
  if (count !== 1) throw new Error("A call changed while a step held its lock.");
  return after;
}

/** The calls that can make this move. The states are written out, so that partial indexes apply. */
export function canMoveSql(move: Move): Prisma.Sql {
  return Prisma.raw(`status IN (${MOVES[move].from.map((status) => `'${status}'`).join()})`);
}

/** The statement that moves those of the selected calls that can. */
export function moveSql(
  move: Move,
  { set, from, where }: { set: Prisma.Sql; from?: Prisma.Sql; where: Prisma.Sql },
): Prisma.Sql {
  return Prisma.sql`
    UPDATE calls SET status = ${MOVES[move].to}, ${set} ${from ? Prisma.sql`FROM ${from}` : Prisma.empty}
    WHERE ${where} AND (${canMoveSql(move)}) IS TRUE`;
}
