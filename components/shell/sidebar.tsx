import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Logo } from "./logo";
import { isOpenTo, SCREENS, screenAt } from "./navigation";
import { OwnAccount } from "./own-account";
import { usePendingCount } from "./pending-count";
import { useViewer } from "./viewer";

function PendingCount(): ReactNode {
  const count = usePendingCount(useViewer().person.role);
  return count && <Badge tone="accent">{count}</Badge>;
}

export function Sidebar({ onNavigate }: { onNavigate?: () => void }): ReactNode {
  const { person } = useViewer();
  const current = screenAt(usePathname());
  const screens = SCREENS.filter((screen) => isOpenTo(screen, person.role));
  return (
    <div className="flex h-full flex-col">
      <Logo className="h-13 shrink-0 px-4" />
      <nav aria-label="Main" className="flex-1 overflow-y-auto p-2">
        <ul className="flex flex-col gap-0.5">
          {screens.map((screen, index) => (
            <li key={screen.href}>
              {screen.group !== screens[index - 1]?.group && (
                <p className="px-2.5 pt-4 pb-1.5 text-xs font-medium text-muted">{screen.group}</p>
              )}
              <Link
                href={screen.href}
                prefetch={false}
                onClick={onNavigate}
                aria-current={screen === current ? "page" : undefined}
                className="flex h-10 items-center gap-2.5 rounded-md px-2.5 font-medium text-muted hover:text-ink aria-[current]:bg-sunken aria-[current]:text-ink md:h-8"
              >
                <screen.icon />
                <span className="flex-1">{screen.label}</span>
                {screen.href === "/" && <PendingCount />}
              </Link>
            </li>
          ))}
        </ul>
      </nav>
      <OwnAccount onNavigate={onNavigate} />
    </div>
  );
}
