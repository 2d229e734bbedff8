import type { ReactNode } from "react";
import { EntryCard } from "@/components/auth/entry-card";

export function SetUpLinkNeeded(): ReactNode {
  return (
    <EntryCard
      title="Finish setting up"
      description="There is no admin yet. Open the set-up link that the server printed when it started."
    >
      <p className="text-muted">
        Or start the server with <code className="text-xs text-ink">COUNTERSIGN_ADMIN_EMAIL</code> and{" "}
        <code className="text-xs text-ink">COUNTERSIGN_ADMIN_PASSWORD</code> set.
      </p>
    </EntryCard>
  );
}
