import type { DataTotals } from "@/lib/core/schema/data-protection";
import type { Runtime } from "@/lib/server/store/runtime";
import { readStats } from "./read-stats";

export async function dataTotals(runtime: Runtime): Promise<DataTotals> {
  const { totals } = await readStats(runtime, { range: "30d" });
  const open = await runtime.db.prisma.call.aggregate({
    where: { status: { in: ["pending", "approved"] } },
    _sum: { sensitiveBytes: true },
  });
  const waiting = open._sum.sensitiveBytes ?? 0;
  return { days: 30, stopped: totals.bytes_stopped, released: totals.bytes_released, waiting };
}
