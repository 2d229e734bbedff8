import { listEvents } from "@/lib/audit/list-events";
import { AuditEvent, AuditQuery } from "@/lib/schema/audit";
import { pageOf } from "@/lib/schema/common";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const auditEndpoints: Endpoint[] = [
  endpoint({
    method: "GET",
    path: "/audit",
    summary: "The audit log, oldest first",
    who: [...ADMINS, "auditor"],
    query: AuditQuery,
    answer: pageOf(AuditEvent),
    handle: ({ runtime, query }) => listEvents(runtime, query),
  }),
];
