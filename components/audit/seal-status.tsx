import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { RelativeTime } from "@/components/ui/time";
import type { AuditStatus } from "@/lib/core/schema/audit";

const POLL_MS = 3000;

export function useAuditStatus(): UseQueryResult<AuditStatus> {
  return useQuery({
    queryKey: ["audit status"],
    queryFn: () => api<AuditStatus>("/audit/status"),
    refetchInterval: POLL_MS,
  });
}

export function SealStatus(): ReactNode {
  const { data, error } = useAuditStatus();
  if (!data) return error ? <ErrorNotice error={error} /> : <Notice>Reading the newest seal…</Notice>;
  const { checkpoint, last_event_id } = data;
  if (!checkpoint) return <Notice tone="warning">Nothing is sealed yet.</Notice>;
  return (
    <Notice>
      Sealed up to event {checkpoint.last_id}, <RelativeTime at={checkpoint.sealed_at} />.
      {checkpoint.last_id !== last_event_id && " Later events wait for the next seal."}
    </Notice>
  );
}
