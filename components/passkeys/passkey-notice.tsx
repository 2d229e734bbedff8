import Link from "next/link";
import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Notice } from "@/components/ui/notice";
import { RelativeTime } from "@/components/ui/time";
import { counted } from "@/lib/core/schema/counted";
import type { Passkey } from "@/lib/core/schema/passkey";
import { useOwnPasskeys } from "./use-own-passkeys";

function holdersOf(passkeys: Passkey[] = []): string {
  const emails = [...new Set(passkeys.map(({ holder }) => holder.email))];
  return emails.length > 3 ? `${emails.length} people` : new Intl.ListFormat("en").format(emails);
}

function Added({ passkeys = [], to }: { passkeys?: Passkey[]; to: string }): ReactNode {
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
  const { own, waiting, admins } = Object.groupBy(notices, ({ holder, status }) => {
    if (status === "restored" || (status === "waiting" && isAdmin)) return "waiting";
    return holder.id === person.id ? "own" : "admins";
  });
  const link = (
    <Link className="link" prefetch={false} href={isAdmin ? "/people" : "/account"}>
      See the passkeys
    </Link>
  );
  return (
    <>
      {(own || admins) && (
        <Notice>
          <Added passkeys={own} to="your account" />
          {own?.some(({ status }) => status === "waiting") &&
            "An admin must confirm it before it can approve. "}
          {own && `Not you? ${isAdmin ? "Have it removed" : "Tell an admin"} at once. `}
          <Added passkeys={admins} to={holdersOf(admins)} />
          {link}
        </Notice>
      )}
      {waiting && (
        <Notice tone="warning">
          An admin has yet to confirm {counted(waiting.length, "passkey")} of{" "}
          {isAdmin ? holdersOf(waiting) : "yours"}. {link}
        </Notice>
      )}
    </>
  );
}
