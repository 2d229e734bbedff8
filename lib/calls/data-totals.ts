import type { Runtime } from "@/lib/runtime";
import type { DataTotals } from "@/lib/schema/data-protection";
import { isOpen } from "./record";

const DAYS = 30;

export async function dataTotals(runtime: Runtime): Promise<DataTotals> {
  const rows = await runtime.db.prisma.call.groupBy({
    by: ["status"],
    where: { sensitiveBytes: { not: null }, createdAt: { gte: new Date(Date.now() - DAYS * 86_400_000) } },
    _sum: { sensitiveBytes: true },
  });
  const totals = { days: DAYS, stopped: 0, released: 0, waiting: 0 };
  for (const { status, _sum } of rows) {
    const fate = isOpen(status) ? "waiting" : status === "redeemed" ? "released" : "stopped";
    totals[fate] += _sum.sensitiveBytes ?? 0;
  }
  return totals;
}
