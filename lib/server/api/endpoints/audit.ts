import {
  AuditChainQuery,
  AuditEvent,
  AuditExportQuery,
  AuditName,
  AuditQuery,
  AuditStatus,
} from "@/lib/core/schema/audit";
import { pageOf } from "@/lib/core/schema/common";
import { Jwks } from "@/lib/core/schema/confirmation";
import { exportChain, exportEvents } from "@/lib/server/audit/export-events";
import { listEvents } from "@/lib/server/audit/list-events";
import { auditNames, auditStatus } from "@/lib/server/audit/status";
import { auditKeys } from "@/lib/server/signing/audit-key";
import { wholePage } from "@/lib/server/store/page";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

const READERS = [...ADMINS, "auditor"] as const;
const JSON_LINES = "application/x-ndjson";

function attachment(name: string, extension: string): string {
  return `attachment; filename="${name}-${new Date().toISOString().slice(0, 10)}.${extension}"`;
}

export const auditEndpoints: Endpoint[] = [
  endpoint({
    name: "listAuditEvents",
    method: "GET",
    path: "/audit",
    summary: "The audit log, oldest first by default; only a null cursor marks its end",
    who: READERS,
    query: AuditQuery,
    answer: pageOf(AuditEvent),
    handle: ({ runtime, query }) => listEvents(runtime, query),
  }),
  endpoint({
    name: "exportAuditEvents",
    method: "GET",
    path: "/audit/export",
    summary: "Every event that matches, streamed as JSON Lines or CSV",
    who: READERS,
    query: AuditExportQuery,
    produces: JSON_LINES,
    handle({ runtime, query, reply }) {
      if (query.format === "csv") reply.headers["content-type"] = "text/csv; charset=utf-8";
      reply.headers["content-disposition"] = attachment("audit-events", query.format);
      return exportEvents(runtime, query);
    },
  }),
  endpoint({
    name: "exportAuditChain",
    method: "GET",
    path: "/audit/chain",
    summary: "The log up to its newest seal, with the seals, for `countersign audit verify`",
    who: READERS,
    query: AuditChainQuery,
    produces: JSON_LINES,
    handle({ runtime, query, reply }) {
      reply.headers["content-disposition"] = attachment("audit-sealed", "jsonl");
      return exportChain(runtime, query);
    },
  }),
  endpoint({
    name: "getAuditStatus",
    method: "GET",
    path: "/audit/status",
    summary: "The newest event's id, and the newest seal as a checkpoint",
    who: READERS,
    answer: AuditStatus,
    handle: ({ runtime }) => auditStatus(runtime),
  }),
  endpoint({
    name: "listAuditNames",
    method: "GET",
    path: "/audit/names",
    summary: "The names of the people and keys that events refer to by id",
    who: READERS,
    answer: pageOf(AuditName),
    handle: async ({ runtime }) => wholePage(await auditNames(runtime)),
  }),
  endpoint({
    name: "listAuditKeys",
    method: "GET",
    path: "/audit/keys",
    summary: "The public keys that verify seals: the one in use, then those of replaced secrets",
    who: ["anyone"],
    answer: Jwks,
    handle: ({ runtime }) => auditKeys(runtime),
  }),
];
