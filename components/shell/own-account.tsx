import { LogOut } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAct } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { useViewer } from "./viewer";

/** Who is signed in, and the way out. */
export function OwnAccount({ onNavigate }: { onNavigate?: () => void }): ReactNode {
  const { person } = useViewer();
  const signOut = useAct({
    mutationFn: () => api("/me/sign-in", { method: "DELETE" }),
    // Offline, it must fail and say so, not wait for the network.
    networkMode: "always",
    onSuccess: () => location.assign("/sign-in"),
  });
  return (
    <>
      {signOut.error && (
        <div className="p-2">
          <Notice tone="danger" role="alert" title="You are still signed in">
            {signOut.error.message}
          </Notice>
        </div>
      )}
      <div className="flex h-15.25 shrink-0 items-center gap-2 border-t pr-2 pl-4">
        <Link
          href="/account"
          prefetch={false}
          onClick={onNavigate}
          className="-ml-2 min-w-0 flex-1 rounded-md px-2 py-1 hover:bg-sunken"
          title="Your account"
        >
          <p className="truncate font-medium">{person.name}</p>
          <p className="truncate text-xs text-muted">{person.email}</p>
        </Link>
        <Button
          variant="ghost"
          size="small"
          title="Sign out"
          disabled={signOut.isPending}
          onClick={() => signOut.mutate()}
        >
          <LogOut />
          <span className="md:sr-only">Sign out</span>
        </Button>
      </div>
    </>
  );
}
