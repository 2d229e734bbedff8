import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { useRestore } from "./kill-switches";

/** For admins, on every page, since a phone's top bar has no room for the way to the list. */
export function RestoreNotice(): ReactNode {
  const isThere = usePathname() === "/restore";
  if (!useRestore().data?.backup_made_at || isThere) return null;
  return (
    <Notice tone="warning" title="A backup was restored, so all agents are stopped">
      Revoked keys and disabled people may be back.{" "}
      <Link className="link" href="/restore">
        See what to check
      </Link>
    </Notice>
  );
}
