import { Fingerprint } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { needsPasskey } from "@/lib/core/gate/requirements";
import type { Review, Vote } from "@/lib/core/schema/call";
import { type Passkey, whyNoPasskeys } from "@/lib/core/schema/passkey";
import { useOwnPasskeys } from "./use-own-passkeys";

function whatIsMissing(passkeys: Passkey[]): ReactNode {
  if (passkeys.length > 0) return "Ask an admin to confirm yours, under People.";
  return (
    <>
      <Link className="link" href="/account">
        Add a passkey
      </Link>{" "}
      to your account first.
    </>
  );
}

function isConfirmed({ status }: Passkey): boolean {
  return status === "confirmed";
}

/** True if approving this call needs a passkey, and the viewer is known to have none that can. */
export function useLacksPasskey({ requirements }: Review): boolean {
  const passkeys = useOwnPasskeys().data?.passkeys;
  const { publicUrl } = useViewer();
  if (!needsPasskey(requirements)) return false;
  return Boolean(whyNoPasskeys(publicUrl)) || passkeys?.some(isConfirmed) === false;
}

/** Beside Approve. */
export function PasskeyNeeded({ review }: { review: Review }): ReactNode {
  const passkeys = useOwnPasskeys().data?.passkeys ?? [];
  const { publicUrl } = useViewer();
  const isLacking = useLacksPasskey(review);
  if (!review.can_approve || !needsPasskey(review.requirements)) return null;
  return (
    <p className="flex gap-2">
      <Fingerprint className="mt-0.5 text-muted" />
      <span className="min-w-0 wrap-anywhere">
        Approving needs your passkey. {isLacking && (whyNoPasskeys(publicUrl) ?? whatIsMissing(passkeys))}
      </span>
    </p>
  );
}

/** Follows “approved it”. */
export function describeVoteProof({ passkey }: Pick<Vote, "passkey">): string {
  return passkey ? ` with a passkey${passkey === "removed" ? " (since removed)" : ""}` : "";
}
