import { Fingerprint } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { needsPasskey } from "@/lib/core/gate/requirements";
import type { Review, Vote } from "@/lib/core/schema/call";
import { type Passkey, whyNoPasskeys } from "@/lib/core/schema/passkey";
import { useOwnPasskeys } from "./use-own-passkeys";

function whatIsMissing(passkeys: Passkey[]): ReactNode {
  if (passkeys.some(({ status }) => status === "confirmed")) return null;
  if (passkeys.length > 0) return "An admin has yet to confirm yours.";
  return (
    <Link className="link" href="/account">
      Add a passkey
    </Link>
  );
}

/** Beside Approve. */
export function PasskeyNeeded({ review }: { review: Review }): ReactNode {
  const passkeys = useOwnPasskeys().data?.passkeys;
  const { publicUrl } = useViewer();
  if (!review.can_approve || !needsPasskey(review.requirements)) return null;
  return (
    <p className="flex gap-2">
      <Fingerprint className="mt-0.5 text-muted" />
      <span className="min-w-0 wrap-anywhere">
        Approving needs your passkey. {whyNoPasskeys(publicUrl) ?? (passkeys && whatIsMissing(passkeys))}
      </span>
    </p>
  );
}

/** Follows “approved it”. */
export function describeVoteProof({ passkey }: Pick<Vote, "passkey">): string {
  return passkey ? ` with a passkey${passkey === "removed" ? " (since removed)" : ""}` : "";
}
