import { DataTotals } from "@/lib/core/schema/data-protection";
import { dataTotals } from "@/lib/server/stats/read-stats";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const dataProtectionEndpoints: Endpoint[] = [
  endpoint({
    method: "GET",
    path: "/data-protection/totals",
    summary: "Bytes of sensitive data stopped and released in the last 30 days",
    who: ADMINS,
    answer: DataTotals,
    handle: ({ runtime }) => dataTotals(runtime),
  }),
];
