import { clsx } from "clsx";
import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useUnplacedMessage } from "./field-errors";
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

function showInDialog(notice: HTMLElement | null): void {
  if (notice?.closest("[role=dialog]")) notice.scrollIntoView({ block: "nearest" });
}

/** Says why something failed. Inside a `Form`, what is about one field is shown at that `Field` instead. */
export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  const message = useUnplacedMessage(error);
  return (
    message !== "" && (
      <div ref={showInDialog} className="col-span-full scroll-mb-24">
        <Notice tone="danger" role="alert">
          {message}
        </Notice>
      </div>
    )
  );
}
