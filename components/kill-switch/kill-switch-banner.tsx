import { clsx } from "clsx";
import { ChevronDown, OctagonX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Button, ButtonLink } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Dialog } from "@/components/ui/dialog";
import { RelativeTime } from "@/components/ui/time";
import { TONE_CLASSES } from "@/components/ui/tone";
import type { KillScope, KillSwitch } from "@/lib/core/schema/kill-switch";
import {
  coversEverything,
  describeScope,
  setKillSwitch,
  useKillSwitches,
  useMisses,
  useRestore,
} from "./kill-switches";

function Release({ scope, onLeave }: { scope: KillScope; onLeave?: () => void }): ReactNode {
  const restore = useRestore().data;
  if (coversEverything(scope) && restore?.backup_made_at) {
    return (
      <ButtonLink size="small" href="/restore" onClick={onLeave}>
        Check
      </ButtonLink>
    );
  }
  return (
    <ConfirmDialog
      trigger={
        <Button size="small" disabled={!restore}>
          Release
        </Button>
      }
      title={`Release the kill switch for ${describeScope(scope)}?`}
      description="New calls go through the policy again. The calls that were cancelled stay cancelled."
      confirm="Release"
      variant="primary"
      topic="control"
      onConfirm={() => setKillSwitch({ engaged: false, scope, reason: "" })}
    />
  );
}

interface Engaged {
  switches: KillSwitch[];
  misses: Map<string, string>;
}

function Details({ switches, misses }: Engaged): ReactNode {
  const isAdmin = useViewer().person.role === "admin";
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      trigger={
        <button
          type="button"
          aria-label="Details"
          className="absolute inset-0 flex items-center justify-end rounded-md pr-2"
        >
          <ChevronDown />
        </button>
      }
      title="What is stopped"
      description={`Calls in these scopes are refused until ${isAdmin ? "you release them" : "an admin releases them"}.`}
      open={open}
      onOpenChange={setOpen}
    >
      <ul className="divide-y rounded-lg border">
        {switches.map(({ scope, reason, engaged_by, engaged_at }) => (
          <li key={describeScope(scope)} className="flex items-center gap-3 px-3 py-2.5">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p className="font-medium first-letter:uppercase">{describeScope(scope)}</p>
              <p>{reason}</p>
              <p className="font-medium text-warning">{misses.get(describeScope(scope))}</p>
              <p className="text-xs text-muted">
                By {engaged_by}, <RelativeTime at={engaged_at} />
              </p>
            </div>
            {isAdmin && <Release scope={scope} onLeave={() => setOpen(false)} />}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

/** It sits inside the top bar, whose height is fixed, so that nothing moves under a reviewer's pointer. */
export function KillSwitchBanner(): ReactNode {
  const { person } = useViewer();
  const switches = useKillSwitches();
  const misses = useMisses(switches);
  const stopsNothing = misses.size === switches.length;
  const [first, second] = switches;
  if (!first) return null;
  const scopes = switches.map(({ scope }) => describeScope(scope)).join(", ");
  const causes = switches.map(({ reason, engaged_by }) =>
    reason ? `${reason} (${engaged_by})` : `By ${engaged_by}`,
  );
  return (
    <div role="alert" className="flex min-w-0 flex-1 items-center gap-2">
      <div
        className={clsx(
          "relative flex h-10 min-w-0 flex-1 items-center gap-2.5 rounded-md pr-7 pl-2.5",
          stopsNothing ? TONE_CLASSES.warning : "bg-danger-solid text-white",
        )}
      >
        <OctagonX className="max-sm:hidden" />
        <div className="min-w-0 text-xs">
          <p className="truncate font-semibold">
            <span className="max-lg:hidden">
              {second ? `${switches.length} kill switches` : "Kill switch"} engaged for {scopes}
            </span>
            <span className="lg:hidden">
              {stopsNothing ? "No match" : "Stopped"}: {scopes}
            </span>
          </p>
          <p className="truncate">{[...misses.values(), ...causes].join(" · ")}</p>
        </div>
        <Details switches={switches} misses={misses} />
      </div>
      {!second && person.role === "admin" && (
        <div className="max-lg:hidden">
          <Release scope={first.scope} />
        </div>
      )}
    </div>
  );
}
