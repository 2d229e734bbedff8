"use client";

import { clsx } from "clsx";
import { Lock } from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useLiveQuery } from "@/components/data/queries";
import { useLiveUpdates } from "@/components/data/use-live-updates";
import { KillSwitchBanner } from "@/components/kill-switch/kill-switch-banner";
import { KillSwitchButton } from "@/components/kill-switch/kill-switch-button";
import { RestoreNotice } from "@/components/kill-switch/restore-notice";
import { StopOwnAgents } from "@/components/kill-switch/stop-own-agents";
import { PasskeyNotice } from "@/components/passkeys/passkey-notice";
import { EmptyState } from "@/components/ui/empty-state";
import type { ObservedAgent } from "@/lib/core/schema/policy";
import { Logo } from "./logo";
import { isOpenTo, screenAt } from "./navigation";
import { ObservingNotice } from "./observing-notice";
import { OriginNotice } from "./origin-notice";
import { usePendingCountInTitle } from "./pending-count";
import { PhoneMenu } from "./phone-menu";
import { Sidebar } from "./sidebar";
import { type Viewer, ViewerContext } from "./viewer";

function LiveIndicator(): ReactNode {
  const connected = useLiveUpdates();
  return (
    <p aria-live="polite" className="flex items-center gap-2 text-xs text-muted">
      <span className={clsx("size-1.5 shrink-0 rounded-full", connected ? "bg-success" : "bg-warning")} />
      <span className={clsx(connected && "max-md:sr-only")}>{connected ? "Live" : "Offline"}</span>
    </p>
  );
}

interface ShellProps {
  viewer: Viewer;
  observed: ObservedAgent[];
  children: ReactNode;
}

export function Shell({ viewer: atLoad, observed, children }: ShellProps): ReactNode {
  const viewer = {
    ...atLoad,
    person: useLiveQuery<Viewer["person"]>("control", "/me").data ?? atLoad.person,
  };
  const screen = screenAt(usePathname());
  usePendingCountInTitle(viewer.person.role);
  return (
    <ViewerContext value={viewer}>
      <aside className="fixed inset-y-0 left-0 w-52 border-r bg-surface max-md:hidden">
        <Sidebar />
      </aside>
      <div className="flex min-h-dvh flex-col md:pl-52">
        <header className="group sticky top-0 z-30">
          <div className="flex h-13 items-center justify-end gap-3 border-b bg-surface pr-4 pl-2.5 md:justify-between md:px-8">
            <div className="mr-auto flex items-center gap-1.5 md:hidden">
              <PhoneMenu />
              <Logo className="group-has-[[role=alert]]:hidden" />
            </div>
            <LiveIndicator />
            <KillSwitchBanner />
            {viewer.person.role === "requester" ? <StopOwnAgents /> : <KillSwitchButton />}
          </div>
        </header>
        <ObservingNotice atLoad={observed} />
        <main className="flex flex-1 flex-col">
          <div className="flex flex-col gap-2 px-4 pt-4 empty:hidden md:px-8">
            {viewer.person.role === "admin" && <RestoreNotice />}
            <PasskeyNotice />
            <OriginNotice publicUrl={viewer.publicUrl} />
          </div>
          {screen && !isOpenTo(screen, viewer.person.role) ? (
            <EmptyState icon={Lock} title="Your role cannot open this page">
              Ask an admin if you need something changed here.
            </EmptyState>
          ) : (
            children
          )}
        </main>
      </div>
    </ViewerContext>
  );
}
