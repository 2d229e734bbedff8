import {
  Activity,
  Bell,
  BookmarkCheck,
  ChartColumn,
  Eraser,
  Globe,
  History,
  Inbox,
  KeyRound,
  type LucideIcon,
  Scale,
  ScrollText,
  ShieldCheck,
  Users,
} from "lucide-react";
import type { Role } from "@/lib/core/schema/person";

export interface Screen {
  label: string;
  href: string;
  icon: LucideIcon;
  /** Screens that share a group are listed under its name. */
  group?: string;
  /** Everyone, when left out. The API enforces this; the console only spares people a refusal. */
  roles?: Role[];
  /** Another path whose pages belong to this screen. */
  alsoAt?: string;
}

export const SCREENS: Screen[] = [
  { label: "Inbox", href: "/", icon: Inbox, alsoAt: "/approvals" },
  { label: "History", href: "/history", icon: History },
  { label: "Sessions", href: "/sessions", icon: Activity },
  { label: "Dashboard", href: "/dashboard", icon: ChartColumn, roles: ["admin", "auditor"] },
  { label: "Remembered", href: "/grants", icon: BookmarkCheck },
  { label: "Audit log", href: "/audit", icon: ScrollText, roles: ["admin", "auditor"] },
  { label: "Policy", href: "/policy", icon: Scale, group: "Manage", roles: ["admin"] },
  { label: "Allowlist", href: "/allowlist", icon: Globe, group: "Manage", roles: ["admin"] },
  {
    label: "Data protection",
    href: "/data-protection",
    icon: ShieldCheck,
    group: "Manage",
    roles: ["admin"],
  },
  { label: "Keys", href: "/keys", icon: KeyRound, group: "Manage", roles: ["admin"] },
  { label: "People", href: "/people", icon: Users, group: "Manage", roles: ["admin"] },
  { label: "Notifications", href: "/notifications", icon: Bell, group: "Manage", roles: ["admin"] },
  { label: "Retention", href: "/retention", icon: Eraser, group: "Manage", roles: ["admin"] },
];

/** Reached from a notice, and so not in the sidebar. */
const UNLISTED: Screen[] = [{ label: "After a restore", href: "/restore", icon: History, roles: ["admin"] }];

export function isOpenTo(screen: Screen, role: Role): boolean {
  return screen.roles?.includes(role) ?? true;
}

export function screenAt(pathname: string): Screen | undefined {
  const section = `/${pathname.split("/")[1]}`;
  return [...SCREENS, ...UNLISTED].find((screen) => screen.href === section || screen.alsoAt === section);
}
