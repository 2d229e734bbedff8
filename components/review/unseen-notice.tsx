import { clsx } from "clsx";
import { EyeOff } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { OutsideText } from "@/components/ui/outside-text";
import { TONE_CLASSES } from "@/components/ui/tone";
import type { Unseen } from "./unseen";

const MOST_NAMED = 4;

function rank({ isMinor, isShort }: Unseen): number {
  return isMinor ? 2 : isShort ? 1 : 0;
}

/** Stands beside every button that approves. `onShow` clears the view first. */
export function UnseenNotice({ unseen, onShow }: { unseen: Unseen[]; onShow?: () => void }): ReactNode {
  const [first] = unseen;
  if (!first) return null;
  const labels = unseen
    .toSorted((one, other) => rank(one) - rank(other))
    .slice(0, MOST_NAMED)
    .map(({ label }) => label);
  if (unseen.length > MOST_NAMED) labels.push(`and ${unseen.length - MOST_NAMED} more`);
  return (
    <div
      role="note"
      className={clsx(
        "flex items-center gap-2 rounded-md pl-3 text-xs",
        TONE_CLASSES[first.isMinor ? "neutral" : "warning"],
      )}
    >
      <EyeOff className="size-3.5" />
      <p className="min-w-0 flex-1 py-1 wrap-anywhere">
        <strong className="font-semibold">Not shown yet:</strong>{" "}
        <span className={clsx(!first.isMinor && "text-ink")}>
          <OutsideText>{labels.join("; ")}</OutsideText>
        </span>
      </p>
      <Button
        repeats
        variant="ghost"
        size="small"
        title="Go to what has not been shown (u)"
        onClick={() => {
          onShow?.();
          first.show();
        }}
      >
        <span className="link">Go there</span>
      </Button>
    </div>
  );
}
