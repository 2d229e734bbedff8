"use client";

import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { useHydrated } from "@/components/ui/use-hydrated";

/** The API refuses changes from any origin but its own, as when 127.0.0.1 is typed for localhost. */
export function OriginNotice({ publicUrl }: { publicUrl: string }): ReactNode {
  if (!useHydrated() || location.origin === publicUrl) return null;
  return (
    <Notice tone="warning" title="Changes are refused at this address">
      Continue at{" "}
      <a className="link" href={publicUrl + location.pathname + location.search}>
        {publicUrl}
      </a>
      , or set <code>COUNTERSIGN_URL</code> to <code>{location.origin}</code>.
    </Notice>
  );
}
