import Link from "next/link";
import type { ReactNode } from "react";

interface TabLink {
  label: string;
  href: string;
  current: boolean;
}

/** Views of one screen, each with its own address. */
export function TabLinks({ label, tabs }: { label: string; tabs: TabLink[] }): ReactNode {
  return (
    <nav
      aria-label={label}
      className="inline-flex max-w-full flex-wrap rounded-lg bg-sunken p-0.5 max-sm:has-[>:nth-child(6)]:w-full max-sm:has-[>:nth-child(6)]:*:flex-auto max-sm:has-[>:nth-child(6)]:*:px-1"
    >
      {tabs.map((tab) => (
        <Link
          key={tab.href}
          href={tab.href}
          prefetch={false}
          aria-current={tab.current ? "page" : undefined}
          className="rounded-md border border-transparent px-3 py-1 text-center font-medium text-muted hover:text-ink aria-[current]:border-line aria-[current]:bg-surface aria-[current]:text-ink aria-[current]:shadow-xs"
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
