import { clsx } from "clsx";
import Link from "next/link";
import { type ComponentProps, type ReactNode, useMemo } from "react";
import { RiskBadge, StatusBadge, WouldBadge } from "@/components/calls/call-badges";
import { CallTitle } from "@/components/calls/call-title";
import { describeQueue } from "@/components/queue/describe-queue";
import { useViewer } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { OutsideText } from "@/components/ui/outside-text";
import { Countdown, RelativeTime } from "@/components/ui/time";
import { headlineText } from "@/lib/core/policy/headline";
import type { ListedCall } from "@/lib/core/schema/call";
import { previewOf, titleOf } from "./row-text";

/** A checkbox with room around it for a thumb. */
export function SelectBox({ label, ...rest }: ComponentProps<"input"> & { label: string }): ReactNode {
  return (
    <label className="grid w-11 shrink-0 place-items-center self-stretch has-enabled:cursor-pointer">
      <input type="checkbox" aria-label={label} className="size-4 accent-accent-solid" {...rest} />
    </label>
  );
}

interface CallRowProps {
  call: ListedCall;
  /** A call nearby that has the same title. */
  alike?: ListedCall;
  greyed: boolean;
  selected: boolean;
  /** Left out where nothing can be selected. */
  onToggle?: () => void;
  onFocus: () => void;
}

/** Its height is fixed, so that no change to one row moves another. Nothing is approved here, so text may be cut. */
export function CallRow({ call, alike, greyed, selected, onToggle, onFocus }: CallRowProps): ReactNode {
  const pending = call.status === "pending";
  const title = titleOf(call);
  const preview = useMemo(() => previewOf(call, alike), [call, alike]);
  const { queue } = call;
  const { id: viewerId } = useViewer().person;
  const notes = queue ? describeQueue(queue, viewerId) : pending ? ["It is for others now"] : [];
  return (
    <li
      onFocus={onFocus}
      className={clsx(
        "flex h-30 border-t -outline-offset-2 outline-accent has-[a:focus-visible]:outline-2 sm:h-16",
        selected ? "bg-accent-soft" : greyed ? "bg-canvas" : "hover:bg-sunken/60",
      )}
    >
      {onToggle && (
        <SelectBox
          label={`Select: ${headlineText(title)}`}
          checked={selected}
          disabled={!pending}
          onChange={onToggle}
        />
      )}
      <Link
        id={call.id}
        href={`/approvals/${call.id}`}
        prefetch={false}
        className={clsx(
          "flex min-w-0 flex-1 scroll-mt-40 scroll-mb-4 justify-center gap-x-4 gap-y-1 pr-4 outline-none max-sm:flex-col sm:items-center",
          !onToggle && "pl-4",
        )}
      >
        <div className="min-w-0 sm:flex-1">
          <p className="flex gap-x-2.5 text-muted max-sm:flex-col sm:items-baseline">
            <span
              className={clsx(
                "line-clamp-2 max-w-full shrink-0 wrap-anywhere sm:line-clamp-1",
                !greyed && "font-medium text-ink",
              )}
            >
              <CallTitle pieces={title} />
            </span>
            <code className="truncate text-xs">
              <OutsideText>{preview}</OutsideText>
            </code>
          </p>
          <p className="mt-0.5 truncate text-muted">
            {call.trigger === "external" && (
              <span className="font-medium text-warning">Outside message · </span>
            )}
            {notes.length > 0 && (
              <span className={clsx(pending && "font-medium text-accent", !pending && !greyed && "text-ink")}>
                <OutsideText>{`${notes.join(" · ")} · `}</OutsideText>
              </span>
            )}
            <OutsideText>{`${call.agent} for ${call.principal_id}`}</OutsideText>
            {call.erased ? <i> · Content erased</i> : <OutsideText>{`: “${call.intent}”`}</OutsideText>}
          </p>
        </div>
        <div className="flex items-center gap-1.5 text-xs whitespace-nowrap text-muted">
          {queue?.refused && <span className="truncate font-medium text-danger">Policy refuses it</span>}
          {queue?.agent_left_at && !queue.refused && <span className="truncate">Agent not waiting</span>}
          {queue?.approvals &&
            queue.approvals.needed > 1 &&
            (queue.approvals.given > 0 ? (
              <Badge tone="accent">{`${queue.approvals.given} of ${queue.approvals.needed}`}</Badge>
            ) : (
              <span>Needs {queue.approvals.needed}</span>
            ))}
          {!greyed && (pending || call.risk === "high") && <RiskBadge risk={call.risk} />}
          <WouldBadge call={call} />
          {!pending && (
            <span className={clsx("flex", call.would && "max-sm:hidden")}>
              <StatusBadge call={call} />
            </span>
          )}
          <span className="ml-auto text-right sm:w-20">
            {pending ? <Countdown until={call.expires_at} /> : <RelativeTime at={call.created_at} />}
          </span>
        </div>
      </Link>
    </li>
  );
}
