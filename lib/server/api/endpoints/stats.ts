import { Stats, StatsQuery } from "@/lib/core/schema/stats";
import { metricsText } from "@/lib/server/stats/metrics";
import { readStats } from "@/lib/server/stats/read-stats";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const statsEndpoints: Endpoint[] = [
  endpoint({
    name: "getStats",
    method: "GET",
    path: "/stats",
    summary: "The dashboard's figures: in total, over time, and by agent, tool and reviewer",
    who: [...ADMINS, "auditor"],
    query: StatsQuery,
    answer: Stats,
    handle: ({ runtime, query }) => readStats(runtime, query),
  }),
  endpoint({
    name: "getMetrics",
    method: "GET",
    path: "/metrics",
    outsidePrefix: true,
    summary: "The same figures for Prometheus",
    who: ["monitor_key", "admin_key"],
    produces: "text/plain; version=0.0.4; charset=utf-8",
    handle: ({ runtime }) => metricsText(runtime),
  }),
];
