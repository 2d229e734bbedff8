import Link from "next/link";
import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Notice } from "@/components/ui/notice";
import { RelativeTime } from "@/components/ui/time";
import { counted } from "@/lib/core/schema/counted";
import type { Passkey } from "@/lib/core/schema/passkey";
import { useOwnPasskeys } from "./use-own-passkeys";

function Added({ passkeys, to }: { passkeys: Passkey[]; to: string }): ReactNode {
  const newest = passkeys.at(-1);
  return (
    newest && (
      <>
        {passkeys.length === 1
          ? `A passkey was added to ${to}`
          : `${passkeys.length} passkeys were added to ${to}, the last`}{" "}
        <RelativeTime at={newest.created_at} />
        {passkeys.every(({ status }) => status === "removed") && ", and removed since"}.{" "}
      </>
    )
  );
}

/** On every page, and with no way to close it: an agent that had added a passkey would close it too. */
export function PasskeyNotice(): ReactNode {
  const { person } = useViewer();
  const notices = useOwnPasskeys().data?.notices ?? [];
  if (notices.length === 0) return null;
  const isAdmin = person.role === "admin";
  const {
    own = [],
    waiting = [],
    admins = [],
  } = Object.groupBy(notices, ({ holder, status }) => {
    if (status === "waiting" || status === "restored")
      return isAdmin || status === "restored" ? "waiting" : "own";
    return holder.id === person.id ? "own" : "admins";
  });
  const holders = (passkeys: Passkey[]): string => {
    const emails = [...new Set(passkeys.map(({ holder }) => holder.email))];
    return emails.length > 3 ? `${emails.length} people` : new Intl.ListFormat("en").format(emails);
  };
  return (
    <Notice tone={waiting.length > 0 ? "warning" : "neutral"}>
      <Added passkeys={own} to="your account" />
      {own.length > 0 && `Not you? ${isAdmin ? "Have it removed" : "Tell an admin"} at once. `}
      <Added passkeys={admins} to={holders(admins)} />
      {waiting.length > 0 &&
        `An admin has yet to confirm ${counted(waiting.length, "passkey")} of ${isAdmin ? holders(waiting) : "yours"}. `}
      <Link className="link" prefetch={false} href={isAdmin ? "/people" : "/account"}>
        See the passkeys
      </Link>
    </Notice>
  );
}
