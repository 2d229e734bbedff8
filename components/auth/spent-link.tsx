import type { ReactNode } from "react";
import { ButtonLink } from "@/components/ui/button";
import { EntryCard } from "./entry-card";

export function SpentLink({ isRecovery }: { isRecovery: boolean }): ReactNode {
  return (
    <EntryCard
      title="This link no longer works"
      description="It is used or expired, a newer link has replaced it, or it was not copied whole."
    >
      <p>
        If you have used it already, sign in.{" "}
        {isRecovery ? "If not, run the recovery command again." : "If not, ask an admin for a new link."}
      </p>
      <ButtonLink variant="primary" href="/sign-in">
        Go to sign-in
      </ButtonLink>
    </EntryCard>
  );
}
