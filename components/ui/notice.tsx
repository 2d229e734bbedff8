import { clsx } from "clsx";
import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_CLASSES, type Tone } from "./tone";

const ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

interface NoticeProps {
  tone?: Tone;
  title?: string;
  role?: "status" | "alert";
  children?: ReactNode;
}

export function Notice({ tone = "neutral", title, role, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div
      role={role}
      className={clsx("flex gap-2.5 rounded-lg border border-current/15 px-3 py-2.5", TONE_CLASSES[tone])}
    >
      <Icon className="mt-0.5" />
      <div className="flex min-w-0 flex-1 flex-col gap-0.5 wrap-anywhere">
        {title && <p className="font-semibold">{title}</p>}
        {children && <div className="text-ink">{children}</div>}
      </div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <Notice tone="danger" role="alert">
        {error.message}
      </Notice>
    )
  );
}
