import { ReportedOutcomes } from "@/lib/core/schema/call";
import {
  NextStep,
  Reports,
  StartCall,
  StoredHistory,
  ThreadCall,
  ThreadHistory,
} from "@/lib/core/schema/thread";
import { storeHistory } from "@/lib/server/threads/join-thread";
import { storeReports } from "@/lib/server/threads/reports";
import { startCall, submitThreadCall } from "@/lib/server/threads/thread-calls";
import { type Endpoint, endpoint } from "../endpoint";

export const threadEndpoints: Endpoint[] = [
  endpoint({
    name: "submitThreadCall",
    method: "POST",
    path: "/threads/calls",
    summary: "Submit a model's tool call with its thread, and learn what to do next",
    who: ["app_key"],
    body: ThreadCall,
    answer: NextStep,
    checkedAtCommit: true,
    handle: ({ runtime, actor, body }) => submitThreadCall(runtime, actor, body),
  }),
  endpoint({
    name: "storeThreadHistory",
    method: "POST",
    path: "/threads/history",
    summary: "Store messages and pieces that are too large to go with their call",
    who: ["app_key"],
    body: ThreadHistory,
    answer: StoredHistory,
    handle: ({ runtime, actor, body }) => storeHistory(runtime, actor, body),
  }),
  endpoint({
    name: "reportThreadCalls",
    method: "POST",
    path: "/threads/reports",
    summary: "Report how calls of threads went, with their results",
    who: ["app_key"],
    body: Reports,
    answer: ReportedOutcomes,
    checkedAtCommit: true,
    handle: ({ runtime, actor, body }) => storeReports(runtime, actor, body.reports),
  }),
  endpoint({
    name: "startCall",
    method: "POST",
    path: "/calls/{id}/start",
    summary: "Redeem a call if it can be, and learn what to do next",
    who: ["app_key"],
    body: StartCall,
    answer: NextStep,
    handle: ({ runtime, actor, id, body }) => startCall(runtime, actor, id, body),
  }),
];
