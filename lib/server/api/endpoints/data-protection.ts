import { tryPatterns } from "@/lib/core/dlp/try-patterns";
import { DataTotals, PatternMatches, PatternTrial } from "@/lib/core/schema/data-protection";
import { dataTotals } from "@/lib/server/stats/read-stats";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const dataProtectionEndpoints: Endpoint[] = [
  endpoint({
    name: "getDataTotals",
    method: "GET",
    path: "/data-protection/totals",
    summary: "Bytes of sensitive data stopped and released in the last 30 days",
    who: ADMINS,
    answer: DataTotals,
    handle: ({ runtime }) => dataTotals(runtime),
  }),
  endpoint({
    name: "tryDataPatterns",
    method: "POST",
    path: "/data-protection/try",
    summary: "Try data patterns on a sample as the gate would, without storing it",
    who: ADMINS,
    body: PatternTrial,
    answer: PatternMatches,
    handle: ({ body }) => tryPatterns(body),
  }),
];
