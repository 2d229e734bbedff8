import { OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { RelativeTime } from "@/components/ui/time";
import type { KillScope } from "@/lib/schema/kill-switch";
import { describeScope, setKillSwitch, useKillSwitches } from "./kill-switches";

function Release({ scope }: { scope: KillScope }): ReactNode {
  return (
    <ConfirmDialog
      trigger={
        <Button size="small" className="text-ink">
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

export function KillSwitchBanner(): ReactNode {
  const { person } = useViewer();
  const switches = useKillSwitches();
  if (switches.length === 0) return null;
  return (
    <div
      role="alert"
      className="max-h-[30dvh] divide-y divide-white/25 overflow-y-auto bg-danger-solid text-white"
    >
      {switches.map(({ scope, reason, engaged_by, engaged_at }) => (
        <div key={describeScope(scope)} className="flex items-center gap-3 px-4 py-2 md:px-8">
          <OctagonX className="max-sm:hidden" />
          <div className="min-w-0 flex-1 wrap-anywhere">
            <p>
              <strong className="font-semibold">Kill switch engaged for {describeScope(scope)}.</strong>{" "}
              {reason}
            </p>
            <p className="text-xs">
              By {engaged_by}, <RelativeTime at={engaged_at} />.
              {person.role !== "admin" && " An admin can release it."}
            </p>
          </div>
          {person.role === "admin" && <Release scope={scope} />}
        </div>
      ))}
    </div>
  );
}
