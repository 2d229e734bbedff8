import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { RelativeTime } from "@/components/ui/time";
import type { AuditStatus } from "@/lib/core/schema/audit";

const POLL_MS = 3000;
const FILES = [
  { label: "Sealed log, for verifying", path: "chain", file: "" },
  { label: "Public key", path: "keys", file: "audit-keys.json" },
];

export function SealStatus(): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["audit status"],
    queryFn: () => api<AuditStatus>("/audit/status"),
    refetchInterval: POLL_MS,
  });
  if (!data) return error ? <ErrorNotice error={error} /> : <Notice>Reading the newest seal…</Notice>;
  const { checkpoint, last_event_id } = data;
  if (!checkpoint) return <Notice tone="warning">Nothing is sealed yet.</Notice>;
  const downloads = [
    ...FILES.map(({ path, ...rest }) => ({ ...rest, href: `/api/v1/audit/${path}` })),
    {
      label: "Checkpoint",
      file: `audit-checkpoint-${checkpoint.number}.json`,
      href: `data:application/json,${encodeURIComponent(JSON.stringify(checkpoint))}`,
    },
  ];
  return (
    <Notice>
      <div className="flex flex-wrap justify-between gap-x-6 gap-y-1">
        <p>
          Sealed up to event {checkpoint.last_id}, <RelativeTime at={checkpoint.sealed_at} />.
          {checkpoint.last_id !== last_event_id && " Later events wait for the next seal."}
        </p>
        <p className="flex flex-wrap gap-x-4">
          {downloads.map(({ label, file, href }) => (
            <a key={label} href={href} download={file} className="font-medium text-accent hover:underline">
              {label}
            </a>
          ))}
        </p>
      </div>
    </Notice>
  );
}
